// Package graph defines the assets of an install directory, and how each is made from the others.
package graph

import (
	"cmp"
	"context"
	"fmt"

	"github.com/installer/installer/internal/manifestfile"
	"github.com/installer/installer/internal/versions"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/ignition"
	"github.com/installer/installer/pkg/install/internal/exit"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/manifests"
	"github.com/installer/installer/pkg/pki"
	"github.com/installer/installer/pkg/platform"
)

// The IDs of the assets that are looked up in the state. Like every ID, they never change.
const (
	ConfigID       = installconfig.FileName
	IdentityID     = "identity"
	KeysID         = "keys"
	SiteID         = "site"
	TokensID       = "tokens"
	AdminID        = "admin-certificate"
	ConfigServerID = "config-server-certificate"
	journalID      = "journal-certificate"
	PasswordID     = "kubeadmin-password"
	SnippetsID     = "snippets"
	MachinesID     = "machine-manifests"
	TemplatesID    = "templates"
	ManifestsID    = "manifests"
	DefaultsID     = "defaults"
	ReleaseID      = "release"
	PointersID     = "pointer-configs"
	AuthID         = "auth"
	MetadataID     = MetadataFile
)

// Outside is all that enters the graph. It is read only while assets are resolved.
type Outside struct {
	ConfigText []byte
	Config     installconfig.Config
	Defaults   installconfig.Defaults
	Snippets   Snippets
	Platform   platform.Platform
	Invoker    string
	// OwnImage is set if machines boot an image of the user's.
	OwnImage bool
	Release  LazyRelease
	// NodeRelease is set for a running cluster, whose release need not be the one that was opened.
	NodeRelease *api.Release

	// rotated is set by Rotate.
	rotated *Credentials
}

type files = asset.Asset[[]api.File]

// Assets is the graph of one run. The order of the fields is that of their definitions.
type Assets struct {
	*asset.Graph
	Outside *Outside

	Text asset.Node
	// Defaults only records what the config was read with, so nothing depends on it.
	Defaults asset.Node
	Config   *asset.Asset[installconfig.Config]
	Snippets *asset.Asset[Snippets]
	domain   *asset.Asset[string]
	Site     *asset.Asset[platformSite]
	Release  *asset.Asset[api.Release]
	invoker  *asset.Asset[string]

	Identity     *asset.Asset[Identity]
	password     *asset.Asset[string]
	Keys         *asset.Asset[pki.Keys]
	Tokens       *asset.Asset[Tokens]
	admin        *asset.Asset[pki.Pair]
	ConfigServer *asset.Asset[pki.Pair]
	Journal      *asset.Asset[pki.Pair]

	MachineFiles *files
	Fleet        *asset.Asset[Fleet]
	Templates    *files
	Manifests    *files
	Objects      *asset.Asset[[]api.Manifest]

	Roles           *asset.Asset[[]ignition.Pool]
	Pointers        *files
	Bootstrap       asset.Node
	IgnitionSources asset.Node
	Auth            *files
	Metadata        *asset.Asset[api.Metadata]
	MetadataFile    *files
	Kubectl         asset.Node
	Network         *files

	// ManifestFiles reads Manifests, which must have been resolved, once for all who ask.
	ManifestFiles func() ([]manifestfile.File, error)

	manifestValues func() manifests.Values
}

// New defines the assets. One that is only surveyed or drawn needs no Outside.
func New(store *asset.Store, o *Outside) *Assets {
	a := &Assets{Graph: asset.NewGraph(store), Outside: o}
	a.defineInputs()
	a.defineIdentity()
	a.defineMachines()
	a.defineManifests()
	a.defineIgnition()
	a.defineIgnitionSources()
	a.defineAccess()
	a.defineNetwork()
	return a
}

// platformSite is a site and the platform that chose it.
type platformSite struct {
	Platform string `json:"platform"`
	api.Site
}

func (a *Assets) defineInputs() {
	text := asset.Observe(a.Graph, ConfigID, func(*asset.Inputs) asset.Look[[]byte] {
		return func(context.Context, []byte) ([]byte, error) { return a.Outside.ConfigText, nil }
	})
	a.Config = asset.Derive(a.Graph, "install-config", func(in *asset.Inputs) asset.Generate[installconfig.Config] {
		text.In(in)
		return func() (installconfig.Config, error) { return a.Outside.Config, nil }
	})
	a.Text = text
	a.Defaults = asset.Keep(a.Graph, DefaultsID, func(*asset.Inputs) asset.Generate[installconfig.Defaults] {
		return func() (installconfig.Defaults, error) { return a.Outside.Defaults, nil }
	})
	a.Snippets = asset.Observe(a.Graph, SnippetsID, func(in *asset.Inputs) asset.Look[Snippets] {
		a.Config.In(in)
		return func(context.Context, Snippets) (Snippets, error) { return a.Outside.Snippets, nil }
	})
	a.domain = asset.Derive(a.Graph, "cluster-domain", func(in *asset.Inputs) asset.Generate[string] {
		config := a.Config.In(in)
		return func() (string, error) { return config.ClusterDomain(), nil }
	})
	a.Site = asset.Observe(a.Graph, SiteID, func(in *asset.Inputs) asset.Look[platformSite] {
		config := a.Config.In(in)
		return func(ctx context.Context, earlier platformSite) (platformSite, error) {
			if earlier.Platform != config.Platform.Name() {
				earlier = platformSite{}
			}
			site, err := a.Outside.Platform.Site(ctx, config, earlier.Site)
			site.FixedKernel = site.FixedKernel && !a.Outside.OwnImage
			return platformSite{config.Platform.Name(), site}, exit.Infrastructure.Wrap(err)
		}
	})
	a.Release = asset.Observe(a.Graph, ReleaseID, func(*asset.Inputs) asset.Look[api.Release] {
		return func(ctx context.Context, _ api.Release) (api.Release, error) {
			if a.Outside.NodeRelease != nil {
				return *a.Outside.NodeRelease, nil
			}
			opened, err := a.Outside.Release.Open(ctx)
			if err != nil {
				return api.Release{}, err
			}
			if has, wanted := versions.MinorOf(opened.Manifest().Version), a.Outside.Config.Kubernetes.Version; wanted != "" && wanted != has {
				return api.Release{}, exit.Config.Wrap(fmt.Errorf("kubernetes.version is %s, but the release override has %s; change one of them", wanted, has))
			}
			return opened.Manifest(), nil
		}
	})
	a.invoker = asset.Observe(a.Graph, "invoker", func(*asset.Inputs) asset.Look[string] {
		// A variable that is set for one stage only is no edit.
		return func(_ context.Context, earlier string) (string, error) {
			return cmp.Or(a.Outside.Invoker, earlier, "user"), nil
		}
	})
}
