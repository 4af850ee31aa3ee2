package google

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
)

// page is an object whose list has a name that depends on the call.
type page map[string]json.RawMessage

func field[T any](p page, name string) (value T, err error) {
	if p[name] != nil {
		err = json.Unmarshal(p[name], &value)
	}
	return value, err
}

func (c *Client) eachPage(ctx context.Context, method, address string, visit func(page) error) error {
	next, err := url.Parse(address)
	if err != nil {
		return err
	}
	for {
		p, err := send[page](ctx, c, request{method: method, url: next.String()})
		if err != nil {
			return err
		}
		if err := visit(p); err != nil {
			return err
		}
		token, err := field[string](p, "nextPageToken")
		if token == "" {
			return err
		}
		query := next.Query()
		query.Set("pageToken", token)
		next.RawQuery = query.Encode()
	}
}

// List returns the items that all pages have under a name.
func List[T any](ctx context.Context, c *Client, url, name string) ([]T, error) {
	return list[T](ctx, c, http.MethodGet, url, name)
}

func list[T any](ctx context.Context, c *Client, method, url, name string) (all []T, err error) {
	err = c.eachPage(ctx, method, url, func(p page) error {
		items, err := field[[]T](p, name)
		all = append(all, items...)
		return err
	})
	return all, err
}

// ListEverywhere returns a collection of Compute Engine from all of a project's zones and regions. The filter may be empty.
func ListEverywhere[T any](ctx context.Context, c *Client, project, collection, filter string) (all []T, err error) {
	address := Compute.URL("projects/" + project + "/aggregated/" + collection)
	if filter != "" {
		address += "?filter=" + url.QueryEscape(filter)
	}
	err = c.eachPage(ctx, http.MethodGet, address, func(p page) error {
		if unreachable, _ := field[[]string](p, "unreachables"); len(unreachable) > 0 {
			return fmt.Errorf("the %s of %v cannot be listed now", collection, unreachable)
		}
		scopes, err := field[map[string]page](p, "items")
		for _, scope := range slices.Sorted(maps.Keys(scopes)) {
			items, err := field[[]T](scopes[scope], collection)
			if err != nil {
				return err
			}
			all = append(all, items...)
		}
		return err
	})
	return all, err
}
