package cloud

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"
)

// NewToken returns a token for the project that is not the session's own, and so can be revoked alone.
func (s *Session) NewToken(ctx context.Context) (string, error) {
	auth := s.credentials.auth
	if auth.TokenID != "" {
		auth.Scope = &gophercloud.AuthScope{ProjectID: s.ProjectID}
	}
	token, err := tokens.Create(ctx, s.identity, &auth).ExtractTokenID()
	if err != nil {
		return "", fmt.Errorf("asking Keystone for a token: %w", err)
	}
	return token, nil
}

// Revoke succeeds when the token has expired or is revoked already.
// The token signs the request itself, as it may be another user's.
func (s *Session) Revoke(ctx context.Context, token string) error {
	bearer := *s.identity
	bearer.ProviderClient = &gophercloud.ProviderClient{TokenID: token, HTTPClient: s.identity.HTTPClient}
	err := tokens.Revoke(ctx, &bearer, token).Err
	if IsNotFound(err) || gophercloud.ResponseCodeIs(err, http.StatusUnauthorized) {
		return nil
	}
	return err
}

// Environment lets the Terraform provider in with a token, so that it never has a
// password, and cannot read clouds.yaml or the user's OS_* variables differently than we do.
func (c *Cloud) Environment(token string) map[string]string {
	env := map[string]string{}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "OS_") {
			env[name] = ""
		}
	}
	env["OS_AUTH_URL"], env["OS_TOKEN"] = c.identity.Endpoint, token
	env["OS_REGION_NAME"], env["OS_ENDPOINT_TYPE"] = c.Region, string(c.credentials.availability)
	env["OS_CACERT"], env["OS_INSECURE"] = c.credentials.caFile, strconv.FormatBool(c.credentials.insecure)
	env["OS_CERT"], env["OS_KEY"] = c.credentials.certFile, c.credentials.keyFile
	return env
}
