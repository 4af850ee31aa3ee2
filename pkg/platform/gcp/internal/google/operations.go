package google

import (
	"context"
	"net/http"
	"strings"
)

// operation is a change that Compute Engine has accepted.
type operation struct {
	SelfLink Link     `json:"selfLink"`
	Status   string   `json:"status"`
	Code     int      `json:"httpErrorStatusCode"`
	Error    Failures `json:"error"`
}

// Failures say why Compute Engine could not do something.
type Failures struct {
	Errors []struct {
		Code    string `json:"code"`
		Message string `json:"message"`
	} `json:"errors"`
}

func (f Failures) String() string {
	var messages []string
	for _, failure := range f.Errors {
		messages = append(messages, failure.Message)
	}
	return strings.Join(messages, "; ")
}

// await returns when the operation that a call began has ended.
func (c *Client) await(ctx context.Context, op operation, err error) error {
	// A wait also returns, early, when the server is busy.
	for err == nil && op.Status != "DONE" {
		op, err = send[operation](ctx, c, request{method: http.MethodPost, url: op.SelfLink.URL() + "/wait"})
	}
	if err != nil || len(op.Error.Errors) == 0 {
		return err
	}
	failure := &Error{Code: op.Code, Message: op.Error.String()}
	for _, e := range op.Error.Errors {
		failure.Errors = append(failure.Errors, cause{e.Code})
	}
	return failure
}

// Remove deletes a resource of Compute Engine, and waits until it is gone. It succeeds if there is none.
func (c *Client) Remove(ctx context.Context, resource Link) error {
	op, err := send[operation](ctx, c, request{method: http.MethodDelete, url: resource.URL()})
	if err = c.await(ctx, op, err); !IsNotFound(err) {
		return err
	}
	return nil
}

// Act calls a method without a body, such as "stop", and waits for it.
func (c *Client) Act(ctx context.Context, resource Link, method string) error {
	op, err := send[operation](ctx, c, request{method: http.MethodPost, url: resource.URL() + "/" + method})
	return c.await(ctx, op, err)
}

// IsInUse reports whether a deletion failed because another resource refers to this one.
func IsInUse(err error) bool {
	return HasReason(err, "resourceInUseByAnotherResource", "RESOURCE_IN_USE_BY_ANOTHER_RESOURCE")
}
