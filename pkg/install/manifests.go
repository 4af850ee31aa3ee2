package install

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/ignition"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/machines"
	"github.com/installer/installer/pkg/manifests"
	"github.com/installer/installer/pkg/pki"
	"github.com/installer/installer/pkg/platform"
)

// workerPool has an Ignition config even in a cluster without it: scripts expect worker.ign.
const workerPool = "worker"

// fleet is a cluster's machines.
type fleet struct {
	// Pools has the masters first.
	Pools []installconfig.Pool
	// Machines is empty where the user makes them.
	Machines []api.Machine
	Sets     []api.MachineSet
}

func (f fleet) workers() int {
	n := 0
	for _, pool := range f.Pools[1:] {
		n += pool.Replicas
	}
	return n
}

func pools(config *installconfig.Config) []installconfig.Pool {
	all := append([]installconfig.Pool{config.ControlPlane}, config.Compute...)
	if !slices.ContainsFunc(all, func(pool installconfig.Pool) bool { return pool.Name == workerPool }) {
		all = append(all, installconfig.Pool{Name: workerPool})
	}
	return all
}

func (a *assets) provisioner() (platform.Provisioner, bool) {
	provisioner, ok := a.outside.platform.(platform.Provisioner)
	return provisioner, ok
}

func (a *assets) specs(config *installconfig.Config, site api.Site) machines.Specs {
	return func(pool installconfig.Pool) ([]json.RawMessage, error) {
		if specifier, ok := a.outside.platform.(platform.Specifier); ok {
			return specifier.Specs(config, site, pool)
		}
		return nil, nil
	}
}

func specCheck(p platform.Platform, config *installconfig.Config) machines.SpecCheck {
	specifier, ok := p.(platform.Specifier)
	if !ok {
		return nil
	}
	return func(pool string, value json.RawMessage) error { return specifier.CheckSpec(config, pool, value) }
}

// manifestLayout splits the two folders between two assets. The machines' files need
// no release, so that a platform can be checked before one is assembled.
func manifestLayout(ofMachines bool) asset.Layout {
	return asset.Layout{
		Folders: []string{manifestsFolder, openshiftFolder},
		Owns:    func(name string) bool { return manifests.IsManifest(name) && machines.IsFile(name) == ofMachines },
	}
}

func (a *assets) defineMachines() {
	a.machineFiles = asset.Files(a.Graph, machinesID, manifestLayout(true), func(in *asset.Inputs) asset.Generate[[]api.File] {
		config, id, site := a.config.In(in), a.identity.In(in), a.site.In(in)
		return func() ([]api.File, error) {
			if _, ok := a.provisioner(); !ok {
				return nil, nil
			}
			return machines.Render(config, id.InfraID, a.specs(config, site.Site))
		}
	})
	a.fleet = asset.Derive(a.Graph, "machines", func(in *asset.Inputs) asset.Generate[fleet] {
		config, id, files := a.config.In(in), a.identity.In(in), a.machineFiles.In(in)
		return func() (fleet, error) { return a.readFleet(config, id.InfraID, *files) }
	})
}

func (a *assets) readFleet(config *installconfig.Config, infraID string, files []api.File) (fleet, error) {
	f := fleet{Pools: pools(config)}
	if _, ok := a.provisioner(); !ok {
		return f, nil
	}
	objects, err := parseAll(files)
	if err != nil {
		return f, err
	}
	f.Machines, f.Sets, err = machines.Read(objects, config, infraID, specCheck(a.outside.platform, config))
	for n, pool := range f.Pools {
		f.Pools[n].Replicas = machines.Count(f.Machines, pool.Name)
	}
	return f, err
}

func (a *assets) defineManifests() {
	layout := asset.Layout{Folders: []string{templatesFolder}, Owns: manifests.IsManifest, OnRequest: true}
	a.templates = asset.Files(a.Graph, templatesID, layout, func(*asset.Inputs) asset.Generate[[]api.File] {
		return func() ([]api.File, error) { return manifests.Templates(), nil }
	})
	a.manifests = asset.Files(a.Graph, manifestsID, manifestLayout(false), func(in *asset.Inputs) asset.Generate[[]api.File] {
		templates, config, site, release := a.templates.In(in), a.config.In(in), a.site.In(in), a.release.In(in)
		id, password, keys, invoker, fleet := a.identity.In(in), a.password.In(in), a.keys.In(in), a.invoker.In(in), a.fleet.In(in)
		return func() ([]api.File, error) {
			return manifests.Render(*templates, manifests.Values{
				Config: config, Site: site.Site, Release: *release,
				ClusterID: id.ClusterID, InfraID: id.InfraID, KubeadminPassword: *password,
				Invoker: *invoker, Masters: fleet.Pools[0].Replicas, Workers: fleet.workers(),
				APIServingCA: keys.Authorities[pki.APIServing].Cert, KubeletCA: keys.Authorities[pki.KubeletSigner].Cert,
			})
		}
	})
	a.objects = asset.Derive(a.Graph, "cluster-objects", func(in *asset.Inputs) asset.Generate[[]api.Manifest] {
		manifests, machineFiles := a.manifests.In(in), a.machineFiles.In(in)
		return func() ([]api.Manifest, error) { return a.clusterObjects(slices.Concat(*manifests, *machineFiles)) }
	})
}

// clusterObjects returns what goes into the cluster: all but the machines and MachineConfigs, none of which may go unread.
func (a *assets) clusterObjects(files []api.File) ([]api.Manifest, error) {
	objects, err := parseAll(files)
	_, provisions := a.provisioner()
	var kept []api.Manifest
	for _, object := range objects {
		switch {
		case ignition.Configures(object) && !machines.IsFile(object.Source):
		case !machines.Describes(object):
			kept = append(kept, object)
		case !provisions:
			return nil, fmt.Errorf("%s describes machines, but platform %s makes none; remove it, and set replicas in %s",
				object.Source, a.outside.platform.Name(), installconfig.FileName)
		case !machines.IsFile(object.Source):
			return nil, fmt.Errorf("%s describes machines, which are read only from files named %s*; rename it",
				object.Source, machines.FilePrefix)
		}
	}
	return kept, err
}

func parseAll(files []api.File) ([]api.Manifest, error) {
	var objects []api.Manifest
	var errs []error
	for _, file := range files {
		parsed, err := manifests.Parse(file)
		objects, errs = append(objects, parsed...), append(errs, err)
	}
	return objects, errors.Join(errs...)
}
