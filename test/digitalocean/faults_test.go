//go:build e2e

package digitalocean

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
	"github.com/installer/installer/test/internal/oceanrig"
)

// In this file no machine boots.

// creations is how many requests make something, in a first install of one master and one worker.
const creations = 21

// killAt kills `create cluster` at its nth POST, which takes effect and gets no answer.
func killAt(t *testing.T, c *oceanrig.Cloud, d *harness.Dir, n int32) {
	var posts atomic.Int32
	c.Intercept(func(r *http.Request) oceanrig.Fault {
		if r.Method == http.MethodPost && posts.Add(1) == n {
			return oceanrig.LostReply
		} else if posts.Load() >= n {
			return oceanrig.LostRequest
		}
		return oceanrig.None
	})
	defer c.Intercept(nil)
	result := d.Start("create", "cluster").StopWhen(syscall.SIGKILL, func() bool { return posts.Load() >= n || hasLogged(d, lastStep) })
	require.GreaterOrEqual(t, posts.Load(), n, result.Output)
}

// Only a POST changes the account during an install, so a kill at any other request leaves what one of these does.
func TestDestroyAfterAKillAtAnyRequest(t *testing.T) {
	t.Parallel()
	for n := range int32(creations) {
		t.Run(fmt.Sprint(n+1), func(t *testing.T) {
			t.Parallel()
			c := oceanrig.Start(t)
			d := newDir(t, c, config(1, 1))
			killAt(t, c, d, n+1)
			destroy(t, d)
			time.Sleep(time.Second)
			assert.Subset(t, spared, c.Census())
		})
	}
}

func TestResumeAfterAKillAtEveryRequest(t *testing.T) {
	t.Parallel()
	c := oceanrig.Start(t)
	d := newDir(t, c, config(1, 1))
	for range creations {
		killAt(t, c, d, 1)
	}
	c.Intercept(func(r *http.Request) oceanrig.Fault {
		assert.NotEqual(t, http.MethodPost, r.Method, "everything exists")
		return oceanrig.None
	})
	provision(t, d)
	assertOneOfEach(t, c)

	// So is each destroy, at its first DELETE.
	for len(c.Census()) > len(spared) {
		var reached atomic.Bool
		c.Intercept(func(r *http.Request) oceanrig.Fault {
			if r.Method == http.MethodDelete && reached.Swap(true) {
				return oceanrig.LostRequest
			}
			return oceanrig.None
		})
		result := d.Start("destroy", "cluster").StopWhen(syscall.SIGKILL, reached.Load)
		require.True(t, reached.Load() || result.Code == 0, result.Output)
	}
	c.Intercept(nil)
	assert.Equal(t, spared, c.Census())
}

func TestLostRepliesAndRateLimits(t *testing.T) {
	t.Parallel()
	c := oceanrig.Start(t)
	var calls, posts int
	var limited string
	var limitedAt time.Time
	lost := false
	c.Intercept(func(r *http.Request) oceanrig.Fault {
		calls++
		switch request := r.Method + r.URL.String(); {
		case calls%25 == 0:
			limited, limitedAt = request, time.Now()
			return oceanrig.RateLimited
		case request == limited && time.Since(limitedAt) < 900*time.Millisecond && r.Method == http.MethodPost:
			t.Errorf("%s came again before Retry-After had passed", request)
		case r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/load_balancers") && !lost:
			lost = true
			return oceanrig.LostRequest
		case r.Method == http.MethodPost:
			posts++
			return []oceanrig.Fault{oceanrig.LostReply, oceanrig.LateError}[posts%2]
		case calls%7 == 0:
			return oceanrig.LostReply
		}
		return oceanrig.None
	})
	d := newDir(t, c, config(1, 1))
	provision(t, d)
	assertOneOfEach(t, c)
	destroy(t, d)
	assert.Equal(t, spared, c.Census())
}
