// Package mirror stands between containerd and the mirrors of imageDigestSources.
// containerd alone can neither rename a repository nor use the pull secret for a mirror.
package mirror

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"github.com/sirupsen/logrus"

	"github.com/installer/installer/pkg/api"
)

// Proxy answers a pull from the first mirror that has the image, and with 404 if none does.
type Proxy struct {
	Log     logrus.FieldLogger
	Mirrors []api.Mirror
	// PullSecretFile is read for each request, since it may change.
	PullSecretFile string
	Transport      http.RoundTripper
}

var pull = regexp.MustCompile(`^/v2/(.+)(/(?:manifests|blobs)/\w[\w.:-]*)$`)

func (p Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	match := pull.FindStringSubmatch(r.URL.Path)
	if match == nil || r.Method != http.MethodGet && r.Method != http.MethodHead {
		http.NotFound(w, r)
		return
	}
	// containerd names the registry that it meant.
	for _, repository := range p.places(r.URL.Query().Get("ns") + "/" + match[1]) {
		response, err := p.fetch(r, repository, match[2])
		if err != nil {
			p.Log.Warnf("Mirror %s: %v", repository, err)
			continue
		}
		defer response.Body.Close()
		maps.Copy(w.Header(), response.Header)
		w.WriteHeader(response.StatusCode)
		_, _ = io.Copy(w, response.Body) // containerd checks sizes and digests
		return
	}
	http.NotFound(w, r)
}

// places lists where a repository is mirrored, by the narrowest source first.
func (p Proxy) places(repository string) (places []string) {
	narrowestFirst := func(a, b api.Mirror) int { return cmp.Compare(len(b.Source), len(a.Source)) }
	for _, m := range slices.SortedStableFunc(slices.Values(p.Mirrors), narrowestFirst) {
		for _, mirror := range m.Mirrors {
			if within(repository, m.Source) {
				places = append(places, mirror+strings.TrimPrefix(repository, m.Source))
			}
		}
	}
	return places
}

func within(repository, prefix string) bool { return strings.HasPrefix(repository+"/", prefix+"/") }

// fetch tries each login that matches, as kubelet does.
func (p Proxy) fetch(r *http.Request, repository, object string) (*http.Response, error) {
	repo, err := name.NewRepository(repository)
	if err != nil {
		return nil, err
	}
	secret, err := os.ReadFile(p.PullSecretFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var response *http.Response
	for _, login := range logins(secret, repository) {
		if response, err = p.fetchAs(r, repo, object, login); err == nil {
			break
		}
	}
	return response, err
}

func (p Proxy) fetchAs(r *http.Request, repo name.Repository, object string, login authn.Authenticator) (*http.Response, error) {
	authorised, err := transport.NewWithContext(r.Context(), repo.Registry, login, tlsOnly{p.Transport}, []string{repo.Scope(transport.PullScope)})
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(r.Context(), r.Method, "https://"+repo.RegistryStr()+"/v2/"+repo.RepositoryStr()+object, nil)
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Accept": r.Header["Accept"], "Range": r.Header["Range"]}
	response, err := (&http.Client{Transport: authorised}).Do(request)
	if err == nil && response.StatusCode >= http.StatusMultipleChoices {
		return nil, errors.Join(fmt.Errorf("%s: %s", object, response.Status), response.Body.Close())
	}
	return response, err
}

// tlsOnly keeps the library from falling back to HTTP, password and all, for a private address.
type tlsOnly struct{ http.RoundTripper }

func (t tlsOnly) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Scheme != "https" {
		return nil, errors.New("a mirror must use TLS")
	}
	return t.RoundTripper.RoundTrip(r)
}
