// Package account calls DigitalOcean's API, and finds what clusters own there.
package account

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/digitalocean/godo"
	"github.com/sirupsen/logrus"

	"github.com/installer/installer/pkg/platform/internal/pause"
)

// Account is the one that the user's token belongs to.
type Account struct{ *godo.Client }

// Open takes the token, and the URL of another API, from the variables that doctl and Terraform read.
func Open(log logrus.FieldLogger) (Account, error) {
	token := strings.TrimSpace(cmp.Or(os.Getenv("DIGITALOCEAN_TOKEN"), os.Getenv("DIGITALOCEAN_ACCESS_TOKEN")))
	if token == "" {
		return Account{}, errors.New("set DIGITALOCEAN_TOKEN to a personal access token that can read and write")
	}
	client, err := godo.New(&http.Client{Transport: transport{log, token}},
		godo.SetBaseURL(cmp.Or(os.Getenv("DIGITALOCEAN_API_URL"), "https://api.digitalocean.com/")), godo.SetUserAgent("openshift-install"))
	return Account{client}, err
}

// transport repeats what is safe to repeat. godo's own retries would send a POST again after a server's error, which can make a thing twice.
type transport struct {
	log   logrus.FieldLogger
	token string
}

const tries = 6

func (t transport) RoundTrip(original *http.Request) (*http.Response, error) {
	ctx := original.Context()
	for try := 1; ; try++ {
		request := original.Clone(ctx)
		request.Header.Set("Authorization", "Bearer "+t.token)
		if original.GetBody != nil {
			request.Body, _ = original.GetBody() // godo's bodies are in memory
		}
		response, err := baseTransport.RoundTrip(request)
		delay := 100 * time.Millisecond << min(try, tries)
		switch {
		case err == nil && response.StatusCode == http.StatusTooManyRequests:
			if delay = max(delay, limitEnds(response.Header)); delay > 10*time.Second {
				t.log.Infof("Waiting %s for DigitalOcean's rate limit", delay.Round(time.Second))
			}
		case err == nil && response.StatusCode < http.StatusInternalServerError, request.Method == http.MethodPost, try >= tries:
			return response, err
		}
		if err == nil {
			response.Body.Close()
		}
		if err := pause.For(ctx, delay); err != nil {
			return nil, err
		}
	}
}

// baseTransport gives up on a reply that does not come.
var baseTransport = func() *http.Transport {
	t := http.DefaultTransport.(*http.Transport).Clone()
	t.ResponseHeaderTimeout = time.Minute
	return t
}()

// limitEnds reads the limit for a minute, or else that for an hour.
func limitEnds(header http.Header) time.Duration {
	if seconds, err := strconv.Atoi(header.Get("Retry-After")); err == nil {
		return time.Duration(seconds) * time.Second
	}
	reset, _ := strconv.ParseInt(header.Get("Ratelimit-Reset"), 10, 64) // without it, the time has passed
	return time.Until(time.Unix(reset, 0))
}

// HasStatus reports whether the API refused with one of the HTTP statuses.
func HasStatus(err error, statuses ...int) bool {
	refusal, ok := errors.AsType[*godo.ErrorResponse](err)
	return ok && slices.Contains(statuses, refusal.Response.StatusCode)
}

// IsUnknown is true of a call that may or may not have taken effect.
func IsUnknown(err error) bool {
	refusal, ok := errors.AsType[*godo.ErrorResponse](err)
	return err != nil && (!ok || refusal.Response.StatusCode >= http.StatusInternalServerError)
}

// All follows every page of a list.
func All[T any](ctx context.Context, list func(context.Context, *godo.ListOptions) ([]T, *godo.Response, error)) (all []T, err error) {
	for options := (godo.ListOptions{Page: 1, PerPage: 200}); ; options.Page++ {
		items, response, err := list(ctx, &options)
		if err != nil {
			return nil, err
		}
		if all = append(all, items...); response.Links == nil || response.Links.IsLastPage() {
			return all, nil
		}
	}
}

// Await polls until done returns true. It slows down, as an account has 5,000 requests an hour.
func Await(ctx context.Context, what string, done func() (bool, error)) error {
	ctx, cancel := context.WithTimeoutCause(ctx, 45*time.Minute, errors.New("45 minutes have passed"))
	defer cancel()
	for delay := 250 * time.Millisecond; ; delay = min(delay*3/2, 10*time.Second) {
		ok, err := done()
		if !ok && err == nil {
			err = pause.For(ctx, delay)
		}
		if err != nil {
			return fmt.Errorf("waiting for %s: %w", what, err)
		} else if ok {
			return nil
		}
	}
}

// settleTime is how long a resource may take to be listed after a request whose reply was lost.
const settleTime = 20 * time.Second

// Create makes a resource once. DigitalOcean has no idempotency keys, so after a lost reply it looks for the
// resource among those that list returns, and asks again only if none has shown up for some time.
func Create[T any](ctx context.Context, create func() (*T, *godo.Response, error), list func() ([]T, error), is func(T) bool) (made T, err error) {
	for range 3 {
		reply, _, failure := create()
		if failure == nil {
			return *reply, nil
		} else if !IsUnknown(failure) {
			return made, failure
		}
		found, end := false, time.Now().Add(settleTime)
		err = Await(ctx, "the outcome of a request that got no answer", func() (bool, error) {
			late := time.Now().After(end)
			all, err := list()
			made, found = Find(all, is)
			return found || late, err
		})
		if found || err != nil {
			return made, err
		}
		err = failure
	}
	return made, err
}

// Find returns the first item that is as wanted.
func Find[T any](items []T, is func(T) bool) (item T, found bool) {
	if n := slices.IndexFunc(items, is); n >= 0 {
		return items[n], true
	}
	return item, false
}
