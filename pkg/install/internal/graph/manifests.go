package graph

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/installer/installer/internal/manifestfile"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/ignition"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/machines"
	"github.com/installer/installer/pkg/manifests"
	"github.com/installer/installer/pkg/pki"
	"github.com/installer/installer/pkg/platform"
)

// WorkerPool has an Ignition config even in a cluster without it: scripts expect worker.ign.
const WorkerPool = "worker"

// Fleet is a cluster's machines.
type Fleet struct {
	// Pools has the masters first.
	Pools []installconfig.Pool
	// Machines is empty where the user makes them.
	Machines []api.Machine
	Sets     []api.MachineSet
	// Image is the OS image, where the machines' settings do not name it.
	Image string
}

func (f Fleet) Workers() int {
	n := 0
	for _, pool := range f.Pools[1:] {
		n += pool.Replicas
	}
	return n
}

func Pools(config *installconfig.Config) []installconfig.Pool {
	all := append([]installconfig.Pool{config.ControlPlane}, config.Compute...)
	if !slices.ContainsFunc(all, func(pool installconfig.Pool) bool { return pool.Name == WorkerPool }) {
		all = append(all, installconfig.Pool{Name: WorkerPool})
	}
	return all
}

func (a *Assets) Provisioner() (platform.Provisioner, bool) {
	provisioner, ok := a.Outside.Platform.(platform.Provisioner)
	return provisioner, ok
}

func (a *Assets) specs(config *installconfig.Config, site api.Site) machines.Specs {
	return func(pool installconfig.Pool) ([]json.RawMessage, error) {
		if specifier, ok := a.Outside.Platform.(platform.Specifier); ok {
			return specifier.Specs(config, site, pool)
		}
		return nil, nil
	}
}

func SpecCheck(p platform.Platform, config *installconfig.Config) machines.SpecCheck {
	specifier, ok := p.(platform.Specifier)
	if !ok {
		return nil
	}
	return func(pool string, value json.RawMessage) error { return specifier.CheckSpec(config, pool, value) }
}

// ManifestLayout splits the two folders between two assets. The machines' files need
// no release, so that a platform can be checked before one is assembled.
func ManifestLayout(ofMachines bool) asset.Layout {
	return asset.Layout{
		Folders: []string{ManifestsFolder, OpenshiftFolder},
		Owns:    func(name string) bool { return manifests.IsManifest(name) && machines.IsFile(name) == ofMachines },
	}
}

func (a *Assets) defineMachines() {
	a.MachineFiles = asset.Files(a.Graph, MachinesID, ManifestLayout(true), func(in *asset.Inputs) asset.Generate[[]api.File] {
		config, id, site := a.Config.In(in), a.Identity.In(in), a.Site.In(in)
		return func() ([]api.File, error) {
			if _, ok := a.Provisioner(); !ok {
				return nil, nil
			}
			return machines.Render(config, id.InfraID, a.specs(config, site.Site))
		}
	})
	a.Fleet = asset.Derive(a.Graph, "machines", func(in *asset.Inputs) asset.Generate[Fleet] {
		config, id, files := a.Config.In(in), a.Identity.In(in), a.MachineFiles.In(in)
		return func() (Fleet, error) { return a.ReadFleet(config, id.InfraID, *files) }
	})
}

func (a *Assets) ReadFleet(config *installconfig.Config, infraID string, files []api.File) (Fleet, error) {
	f := Fleet{Pools: Pools(config), Image: config.Platform.SharedImage()}
	if _, ok := a.Provisioner(); !ok {
		return f, nil
	}
	objects, err := ParseAll(files)
	if err != nil {
		return f, err
	}
	f.Machines, f.Sets, err = machines.Read(objects, config, infraID, SpecCheck(a.Outside.Platform, config))
	for n, pool := range f.Pools {
		f.Pools[n].Replicas = machines.Count(f.Machines, pool.Name)
	}
	return f, err
}

func (a *Assets) defineManifests() {
	layout := asset.Layout{Folders: []string{TemplatesFolder}, Owns: manifests.IsManifest, OnRequest: true}
	a.Templates = asset.Files(a.Graph, TemplatesID, layout, func(*asset.Inputs) asset.Generate[[]api.File] {
		return func() ([]api.File, error) { return manifests.Templates(), nil }
	})
	a.Manifests = asset.Files(a.Graph, ManifestsID, ManifestLayout(false), func(in *asset.Inputs) asset.Generate[[]api.File] {
		templates, config, site, release := a.Templates.In(in), a.Config.In(in), a.Site.In(in), a.Release.In(in)
		id, password, keys, invoker, fleet := a.Identity.In(in), a.password.In(in), a.Keys.In(in), a.invoker.In(in), a.Fleet.In(in)
		a.manifestValues = func() manifests.Values {
			return manifests.Values{
				Config: config, Site: site.Site, Release: *release,
				ClusterID: id.ClusterID, InfraID: id.InfraID, KubeadminPassword: *password,
				Invoker: *invoker, Masters: fleet.Pools[0].Replicas, Workers: fleet.Workers(),
				APIServingCA: keys.Trusted(pki.APIServing), KubeletCA: keys.Trusted(pki.KubeletSigner),
			}
		}
		return func() ([]api.File, error) { return manifests.Render(*templates, a.manifestValues()) }
	})
	a.ManifestFiles = sync.OnceValues(func() ([]manifestfile.File, error) { return manifestfile.ReadAll(a.Manifests.Value()) })
	a.Objects = asset.Derive(a.Graph, "cluster-objects", func(in *asset.Inputs) asset.Generate[[]api.Manifest] {
		a.Manifests.In(in)
		a.MachineFiles.In(in)
		return func() ([]api.Manifest, error) {
			files, err := a.ClusterFiles()
			return manifestfile.Manifests(files...), err
		}
	})
}

// ScaledManifests renders the manifests that count the machines, for a cluster whose other manifests stay as they
// are. It leaves out those that the user has edited or removed. Manifests must have been resolved.
func (a *Assets) ScaledManifests() ([]api.File, error) {
	entries, err := a.Survey()
	if err != nil {
		return nil, err
	}
	files, err := manifests.Render(a.Templates.Value(), a.manifestValues())
	return slices.DeleteFunc(files, func(file api.File) bool {
		return file.Path != configRecordFile && file.Path != SchedulerFile || slices.ContainsFunc(entries, func(e asset.Entry) bool {
			return e.Path == file.Path && e.Status != asset.Generated && e.Status != asset.Lost
		})
	}), err
}

// ClusterFiles is ClusterObjects for the resolved manifests, with the objects' places.
func (a *Assets) ClusterFiles() ([]manifestfile.File, error) {
	files, err := a.ManifestFiles()
	machineFiles, machinesErr := manifestfile.ReadAll(a.MachineFiles.Value())
	if err := errors.Join(err, machinesErr); err != nil {
		return nil, err
	}
	return a.forCluster(slices.Concat(files, machineFiles))
}

// ClusterObjects returns what goes into the cluster: all but the machines and MachineConfigs, none of which may go unread.
func (a *Assets) ClusterObjects(files []api.File) ([]api.Manifest, error) {
	read, err := manifestfile.ReadAll(files)
	if err == nil {
		read, err = a.forCluster(read)
	}
	return manifestfile.Manifests(read...), err
}

func (a *Assets) forCluster(files []manifestfile.File) ([]manifestfile.File, error) {
	_, provisions := a.Provisioner()
	kept := make([]manifestfile.File, len(files))
	for i, file := range files {
		kept[i] = manifestfile.File{Path: file.Path, Warnings: file.Warnings}
		for _, object := range file.Objects {
			switch {
			case ignition.Configures(object.Manifest) && !machines.IsFile(file.Path):
			case !machines.Describes(object.Manifest):
				kept[i].Objects = append(kept[i].Objects, object)
			case !provisions:
				return nil, fmt.Errorf("%s describes machines, but platform %s makes none; remove it, and set replicas in %s",
					file.Path, a.Outside.Platform.Name(), installconfig.FileName)
			case !machines.IsFile(file.Path):
				return nil, fmt.Errorf("%s describes machines, which are read only from files named %s*; rename it", file.Path, machines.FilePrefix)
			}
		}
	}
	return kept, nil
}

func ParseAll(files []api.File) ([]api.Manifest, error) {
	read, err := manifestfile.ReadAll(files)
	return manifestfile.Manifests(read...), err
}
