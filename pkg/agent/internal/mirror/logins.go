package mirror

import (
	"encoding/json"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
)

// logins returns the entries of a pull secret that kubelet would try for a repository, in its order, or else no login.
func logins(pullSecret []byte, repository string) (found []authn.Authenticator) {
	var secret struct {
		Auths map[string]json.RawMessage `json:"auths"`
	}
	_ = json.Unmarshal(pullSecret, &secret) // there may be none
	byKey := map[string][]authn.Authenticator{}
	for key, entry := range secret.Auths {
		var config authn.AuthConfig
		if json.Unmarshal(entry, &config) == nil {
			byKey[plainKey(key)] = append(byKey[plainKey(key)], authn.FromConfig(config))
		}
	}
	// Backwards, a longer path comes before its prefix, and a name before a wildcard.
	for _, key := range slices.Backward(slices.Sorted(maps.Keys(byKey))) {
		if matches(key, repository) {
			found = append(found, byKey[key]...)
		}
	}
	if found == nil && strings.HasPrefix(repository, "docker.io/") {
		found = byKey["index.docker.io"]
	}
	if found == nil {
		return []authn.Authenticator{authn.Anonymous}
	}
	return found
}

// plainKey leaves out the scheme and the API's version, which `docker login` once wrote.
func plainKey(key string) string {
	parsed, err := url.Parse("https://" + strings.TrimPrefix(strings.TrimPrefix(key, "https://"), "http://"))
	if err != nil {
		return ""
	}
	prefix := parsed.Path
	if strings.HasPrefix(prefix, "/v1/") || strings.HasPrefix(prefix, "/v2/") {
		prefix = prefix[len("/v1"):]
	}
	if prefix == "/" {
		prefix = ""
	}
	return parsed.Host + prefix
}

// matches wants the same port, a host name in which * stands for a part of one label, and a prefix of the path.
func matches(key, repository string) bool {
	pattern, prefix, _ := strings.Cut(key, "/")
	host, name, _ := strings.Cut(repository, "/")
	pattern, wantedPort, _ := strings.Cut(pattern, ":")
	host, port, _ := strings.Cut(host, ":")
	sameHost, _ := path.Match(strings.ReplaceAll(pattern, ".", "/"), strings.ReplaceAll(host, ".", "/"))
	return sameHost && port == wantedPort && strings.HasPrefix(name, prefix)
}
