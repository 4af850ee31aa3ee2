package install

import (
	"cmp"
	"context"
	"io"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/ignition"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/pki"
	"github.com/installer/installer/pkg/platform"
)

// The IDs of the assets that are looked up in the state. Like every ID, they never change.
const (
	configID       = installconfig.FileName
	identityID     = "identity"
	keysID         = "keys"
	tokensID       = "tokens"
	adminID        = "admin-certificate"
	configServerID = "config-server-certificate"
	passwordID     = "kubeadmin-password"
	snippetsID     = "snippets"
	machinesID     = "machine-manifests"
	templatesID    = "templates"
	manifestsID    = "manifests"
	authID         = "auth"
	metadataID     = metadataFile
)

// outside is all that enters the graph. It is read only while assets are resolved.
type outside struct {
	configText []byte
	config     installconfig.Config
	snippets   snippets
	platform   platform.Platform
	invoker    string
	// ownImage is set if machines boot an image of the user's.
	ownImage bool
	release  lazyRelease
}

type files = asset.Asset[[]api.File]

// assets is the graph of one run. The order of the fields is that of their definitions.
type assets struct {
	*asset.Graph
	outside *outside

	text     asset.Node
	config   *asset.Asset[installconfig.Config]
	snippets *asset.Asset[snippets]
	domain   *asset.Asset[string]
	site     *asset.Asset[platformSite]
	release  *asset.Asset[api.Release]
	invoker  *asset.Asset[string]

	identity     *asset.Asset[identity]
	password     *asset.Asset[string]
	keys         *asset.Asset[pki.Keys]
	tokens       *asset.Asset[tokens]
	admin        *asset.Asset[pki.Pair]
	configServer *asset.Asset[pki.Pair]
	journal      *asset.Asset[pki.Pair]

	machineFiles *files
	fleet        *asset.Asset[fleet]
	templates    *files
	manifests    *files
	objects      *asset.Asset[[]api.Manifest]

	roles        *asset.Asset[[]ignition.Pool]
	pointers     *files
	bootstrap    asset.Node
	auth         *files
	metadata     *asset.Asset[api.Metadata]
	metadataFile *files
	kubectl      asset.Node
	network      *files
}

func newAssets(store *asset.Store, o *outside) *assets {
	a := &assets{Graph: asset.NewGraph(store), outside: o}
	a.defineInputs()
	a.defineIdentity()
	a.defineMachines()
	a.defineManifests()
	a.defineIgnition()
	a.defineAccess()
	a.defineNetwork()
	return a
}

// WriteGraph draws the assets and their dependencies in Graphviz's language.
func WriteGraph(w io.Writer) error { return newAssets(nil, nil).WriteDot(w) }

// platformSite is a site and the platform that chose it.
type platformSite struct {
	Platform string `json:"platform"`
	api.Site
}

func (a *assets) defineInputs() {
	text := asset.Observe(a.Graph, configID, func(*asset.Inputs) asset.Look[[]byte] {
		return func(context.Context, []byte) ([]byte, error) { return a.outside.configText, nil }
	})
	a.config = asset.Derive(a.Graph, "install-config", func(in *asset.Inputs) asset.Generate[installconfig.Config] {
		text.In(in)
		return func() (installconfig.Config, error) { return a.outside.config, nil }
	})
	a.text = text
	a.snippets = asset.Observe(a.Graph, snippetsID, func(in *asset.Inputs) asset.Look[snippets] {
		a.config.In(in)
		return func(context.Context, snippets) (snippets, error) { return a.outside.snippets, nil }
	})
	a.domain = asset.Derive(a.Graph, "cluster-domain", func(in *asset.Inputs) asset.Generate[string] {
		config := a.config.In(in)
		return func() (string, error) { return config.ClusterDomain(), nil }
	})
	a.site = asset.Observe(a.Graph, "site", func(in *asset.Inputs) asset.Look[platformSite] {
		config := a.config.In(in)
		return func(ctx context.Context, earlier platformSite) (platformSite, error) {
			if earlier.Platform != config.Platform.Name() {
				earlier = platformSite{}
			}
			site, err := a.outside.platform.Site(ctx, config, earlier.Site)
			site.FixedKernel = site.FixedKernel && !a.outside.ownImage
			return platformSite{config.Platform.Name(), site}, exitInfrastructure.wrap(err)
		}
	})
	a.release = asset.Observe(a.Graph, "release", func(*asset.Inputs) asset.Look[api.Release] {
		return func(ctx context.Context, _ api.Release) (api.Release, error) {
			opened, err := a.outside.release.open(ctx)
			if err != nil {
				return api.Release{}, err
			}
			return opened.Manifest(), nil
		}
	})
	a.invoker = asset.Observe(a.Graph, "invoker", func(*asset.Inputs) asset.Look[string] {
		// A variable that is set for one stage only is no edit.
		return func(_ context.Context, earlier string) (string, error) {
			return cmp.Or(a.outside.invoker, earlier, "user"), nil
		}
	})
}
