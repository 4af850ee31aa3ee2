package platform

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sirupsen/logrus/hooks/test"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// cloud has the faults that a local host cannot be made to show.
type cloud struct {
	mu             sync.Mutex
	left, deleted  []string
	refusals       map[string]int
	protected      string
	failedListings int
}

var order = map[string]int{"server": 0, "subnet": 1, "network": 2}

func (c *cloud) list(context.Context) ([]Resource, error) {
	if c.failedListings > 0 {
		c.failedListings--
		return nil, errors.New("access denied")
	}
	var resources []Resource
	for _, kind := range c.left {
		resources = append(resources, Resource{Kind: kind, Name: "demo", Order: order[kind], Delete: func(context.Context) error {
			c.mu.Lock()
			defer c.mu.Unlock()
			if c.protected == kind {
				return ErrRefused
			}
			if c.refusals[kind] > 0 {
				c.refusals[kind]--
				return errors.New("still in use")
			}
			c.left, c.deleted = slices.DeleteFunc(c.left, func(k string) bool { return k == kind }), append(c.deleted, kind)
			return nil
		}})
	}
	return resources, nil
}

func TestDestroy(t *testing.T) {
	all := []string{"server", "subnet", "network"}
	for _, c := range []struct {
		name    string
		cloud   *cloud
		deleted []string
		err     string
	}{
		{"in dependency order", &cloud{}, all, ""},
		{"what is busy goes later", &cloud{refusals: map[string]int{"subnet": 3}}, all, ""},
		{"a listing that fails once", &cloud{failedListings: 1}, all, ""},
		{"a denied listing is not an empty one", &cloud{failedListings: 1000}, nil, "listing what is left: access denied"},
		{
			"a refusal does not wait for the deadline", &cloud{protected: "subnet"}, all[:1],
			"not everything is removed:\nsubnet demo: refused\nwaiting behind that: [network demo]",
		},
		{
			"the deadline names what is left", &cloud{refusals: map[string]int{"subnet": 1000}}, all[:1],
			"subnet demo: still in use\nwaiting behind that: [network demo]",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
				defer cancel()
				log, _ := test.NewNullLogger()
				c.cloud.left = []string{"network", "server", "subnet"}

				err := Destroy(ctx, log, c.cloud.list)
				assert.Equal(t, c.deleted, c.cloud.deleted)
				if c.err == "" {
					require.NoError(t, err)
				} else {
					require.ErrorContains(t, err, c.err)
					assert.False(t, errors.Is(err, ErrRefused) && ctx.Err() != nil)
				}
			})
		})
	}
}
