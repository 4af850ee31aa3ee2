package google

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
)

// Bucket is a bucket of Cloud Storage.
type Bucket struct {
	Name    string            `json:"name"`
	Labels  map[string]string `json:"labels"`
	Created time.Time         `json:"timeCreated,omitzero"`
}

// Buckets lists a project's buckets whose names have a prefix.
func (c *Client) Buckets(ctx context.Context, project, prefix string) ([]Bucket, error) {
	return List[Bucket](ctx, c, Storage.URL("b?"+url.Values{"project": {project}, "prefix": {prefix}}.Encode()), "items")
}

// CreateBucket makes a bucket that can never be public, and that keeps nothing once it is deleted.
func (c *Client) CreateBucket(ctx context.Context, project, region string, bucket Bucket) error {
	_, err := Post[struct{}](ctx, c, Storage.URL("b?project="+url.QueryEscape(project)), struct {
		Bucket
		Location   string          `json:"location"`
		Access     json.RawMessage `json:"iamConfiguration"`
		SoftDelete json.RawMessage `json:"softDeletePolicy"`
	}{
		bucket, region,
		json.RawMessage(`{"uniformBucketLevelAccess": {"enabled": true}, "publicAccessPrevention": "enforced"}`),
		json.RawMessage(`{"retentionDurationSeconds": "0"}`),
	})
	return err
}

// Upload makes an object of a file.
func (c *Client) Upload(ctx context.Context, bucket, name, path string, size int64) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	address := strings.Replace(Storage.URL("b/"+bucket+"/o?uploadType=media&name="+url.QueryEscape(name)), "/storage/v1/", "/upload/storage/v1/", 1)
	_, err = send[struct{}](ctx, c, request{method: http.MethodPost, url: address, body: file, size: size, contentType: "application/octet-stream"})
	return err
}

// DownloadURL is where a bearer of ReadToken gets an object.
func DownloadURL(bucket, name string) string { return objectURL(bucket, name) + "?alt=media" }

func objectURL(bucket, name string) string {
	return Storage.URL("b/" + bucket + "/o/" + url.PathEscape(name))
}

// DeleteBucket deletes a bucket with its objects.
func (c *Client) DeleteBucket(ctx context.Context, bucket string) error {
	objects, err := List[struct {
		Name       string `json:"name"`
		Generation string `json:"generation"`
	}](ctx, c, Storage.URL("b/"+bucket+"/o?versions=true"), "items")
	if err != nil && !IsNotFound(err) {
		return err
	}
	for _, object := range objects {
		if err := c.Delete(ctx, objectURL(bucket, object.Name)+"?generation="+object.Generation); err != nil {
			return err
		}
	}
	return c.Delete(ctx, Storage.URL("b/"+bucket))
}

// TokenEndsSoon is true of an access token that has less than a quarter of an hour left.
func (c *Client) TokenEndsSoon() bool {
	own, err := c.tokens.Token()
	return err == nil && !own.Expiry.IsZero() && time.Until(own.Expiry) < 15*time.Minute
}

// ReadToken returns an access token that can only read one bucket's objects. It ends with the client's own, within an hour.
func (c *Client) ReadToken(ctx context.Context, bucket string) (string, error) {
	own, err := c.tokens.Token()
	if err != nil {
		return "", fmt.Errorf("%w: %w", ErrCredentials, err)
	}
	const accessToken = "urn:ietf:params:oauth:token-type:access_token"
	boundary := fmt.Sprintf(`{"accessBoundary": {"accessBoundaryRules": [{"availableResource": %q, "availablePermissions": ["inRole:roles/storage.objectViewer"]}]}}`,
		"//storage.googleapis.com/projects/_/buckets/"+bucket)
	body, err := json.Marshal(struct {
		Grant         string `json:"grantType"`
		Subject       string `json:"subjectToken"`
		SubjectType   string `json:"subjectTokenType"`
		RequestedType string `json:"requestedTokenType"`
		Options       string `json:"options"`
	}{"urn:ietf:params:oauth:grant-type:token-exchange", own.AccessToken, accessToken, accessToken, boundary})
	if err != nil {
		return "", err
	}
	reply, err := send[struct {
		Token string `json:"access_token"`
	}](ctx, c, request{
		method: http.MethodPost, url: tokenService.URL("token"), anonymous: true,
		body: bytes.NewReader(body), size: int64(len(body)), contentType: "application/json",
	})
	return reply.Token, err
}
