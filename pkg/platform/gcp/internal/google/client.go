// Package google is a small client of the Google Cloud APIs that the installer calls.
// Google's own for Compute Engine alone is larger than the rest of the installer's source.
package google

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"time"

	"golang.org/x/oauth2"
	auth "golang.org/x/oauth2/google"
)

// Service is an API. Its variable, which Terraform's provider reads too, replaces its URL.
type Service struct{ variable, url string }

// The APIs.
var (
	Compute         = Service{"GOOGLE_COMPUTE_CUSTOM_ENDPOINT", "https://compute.googleapis.com/compute/v1/"}
	DNS             = Service{"GOOGLE_DNS_CUSTOM_ENDPOINT", "https://dns.googleapis.com/dns/v1/"}
	IAM             = Service{"GOOGLE_IAM_CUSTOM_ENDPOINT", "https://iam.googleapis.com/v1/"}
	ResourceManager = Service{"GOOGLE_RESOURCE_MANAGER_CUSTOM_ENDPOINT", "https://cloudresourcemanager.googleapis.com/v1/"}
	ServiceUsage    = Service{"GOOGLE_SERVICE_USAGE_CUSTOM_ENDPOINT", "https://serviceusage.googleapis.com/v1/"}
	Storage         = Service{"GOOGLE_STORAGE_CUSTOM_ENDPOINT", "https://storage.googleapis.com/storage/v1/"}
	tokenService    = Service{"GOOGLE_STS_CUSTOM_ENDPOINT", "https://sts.googleapis.com/v1/"}
)

// URL returns the address of a path in the API.
func (s Service) URL(path string) string { return cmp.Or(os.Getenv(s.variable), s.url) + path }

// ProviderEnv turns off the credentials that only Terraform's provider reads, so that it acts as the same account.
func ProviderEnv() map[string]string {
	return map[string]string{
		"GOOGLE_CREDENTIALS": "", "GOOGLE_CLOUD_KEYFILE_JSON": "", "GCLOUD_KEYFILE_JSON": "",
		"GOOGLE_OAUTH_ACCESS_TOKEN": "", "GOOGLE_IMPERSONATE_SERVICE_ACCOUNT": "",
	}
}

// Client acts with the application default credentials.
type Client struct {
	// Project is the credentials' own. It may be empty.
	Project string

	tokens       oauth2.TokenSource
	quotaProject string
}

// Open finds the credentials.
func Open() (*Client, error) {
	// The token source keeps the context for as long as the program runs.
	ctx := context.WithValue(context.Background(), oauth2.HTTPClient, &http.Client{Timeout: 30 * time.Second})
	found, err := auth.FindDefaultCredentials(ctx, "https://www.googleapis.com/auth/cloud-platform")
	if err != nil {
		return nil, fmt.Errorf("no credentials for Google Cloud: run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS: %w", err)
	}
	var file struct {
		QuotaProject string `json:"quota_project_id"`
	}
	_ = json.Unmarshal(found.JSON, &file) // an instance's own account has no file
	return &Client{Project: cmp.Or(found.ProjectID, file.QuotaProject), tokens: found.TokenSource, quotaProject: file.QuotaProject}, nil
}

// ErrCredentials marks a failure to get an access token.
var ErrCredentials = errors.New("the credentials for Google Cloud give no access token; renew them")

// Error is a refusal, or the failure of an operation.
type Error struct {
	Code    int     `json:"code"`
	Message string  `json:"message"`
	Errors  []cause `json:"errors"`
}

type cause struct {
	Reason string `json:"reason"`
}

func (e *Error) Error() string { return e.Message }

// HasCode reports whether err is an Error with an HTTP status.
func HasCode(err error, code int) bool {
	refusal, ok := errors.AsType[*Error](err)
	return ok && refusal.Code == code
}

// HasReason reports whether err is an Error with one of the reasons.
func HasReason(err error, reasons ...string) bool {
	refusal, ok := errors.AsType[*Error](err)
	return ok && slices.ContainsFunc(refusal.Errors, func(c cause) bool { return slices.Contains(reasons, c.Reason) })
}

// IsNotFound reports whether err says that a resource does not exist.
func IsNotFound(err error) bool { return HasCode(err, http.StatusNotFound) }

// Get reads a resource.
func Get[T any](ctx context.Context, c *Client, url string) (T, error) {
	return send[T](ctx, c, request{method: http.MethodGet, url: url})
}

// Post sends a body as JSON. The call must be safe to repeat.
func Post[T, Body any](ctx context.Context, c *Client, url string, body Body) (T, error) {
	data, err := json.Marshal(body)
	if err != nil {
		return *new(T), err
	}
	return send[T](ctx, c, request{method: http.MethodPost, url: url, body: bytes.NewReader(data), size: int64(len(data)), contentType: "application/json"})
}

// Delete removes a resource of an API that has no operations. It succeeds if there is none.
func (c *Client) Delete(ctx context.Context, url string) error {
	if _, err := send[struct{}](ctx, c, request{method: http.MethodDelete, url: url}); !IsNotFound(err) {
		return err
	}
	return nil
}

type request struct {
	method, url, contentType string
	body                     io.ReaderAt
	size                     int64
	anonymous                bool
}

// longestPause ends the retries after about a minute, which is how long Compute Engine's rate limits last.
const longestPause = 32 * time.Second

func send[T any](ctx context.Context, c *Client, r request) (reply T, err error) {
	for pause := 250 * time.Millisecond; ; pause *= 2 {
		var data []byte
		if data, err = c.sendOnce(ctx, r); err == nil && len(data) > 0 {
			return reply, json.Unmarshal(data, &reply)
		}
		if err == nil || pause > longestPause || !isTransient(err) {
			return reply, err
		}
		select {
		case <-ctx.Done():
			return reply, fmt.Errorf("%w: %w", context.Cause(ctx), err)
		case <-time.After(pause):
		}
	}
}

func isTransient(err error) bool {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal.Code >= http.StatusInternalServerError || refusal.Code == http.StatusTooManyRequests ||
			HasReason(err, "rateLimitExceeded", "userRateLimitExceeded", "resourceNotReady")
	}
	return !errors.Is(err, ErrCredentials)
}

func (c *Client) sendOnce(ctx context.Context, r request) ([]byte, error) {
	call, err := http.NewRequestWithContext(ctx, r.method, r.url, nil)
	if err != nil {
		return nil, err
	}
	if r.body != nil {
		call.Body, call.ContentLength = io.NopCloser(io.NewSectionReader(r.body, 0, r.size)), r.size
		call.Header.Set("Content-Type", r.contentType)
	}
	if !r.anonymous {
		token, err := c.tokens.Token()
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrCredentials, err)
		}
		token.SetAuthHeader(call)
		if c.quotaProject != "" {
			call.Header.Set("X-Goog-User-Project", c.quotaProject)
		}
	}
	response, err := http.DefaultClient.Do(call)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode < http.StatusMultipleChoices {
		return data, err
	}
	var reply struct {
		Error Error `json:"error"`
		// The token service has the form of OAuth.
		Description string `json:"error_description"`
	}
	_ = json.Unmarshal(data, &reply) // a proxy's page leaves the status to go by
	reply.Error.Code = response.StatusCode
	reply.Error.Message = cmp.Or(reply.Error.Message, reply.Description, call.URL.Host+" answered "+response.Status)
	return nil, &reply.Error
}
