package machines

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	kubejson "sigs.k8s.io/json"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/installconfig"
)

// maxMachines is the most nodes that Kubernetes supports.
const maxMachines = 5000

type typeMeta struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
}

func typeOf(manifest api.Manifest) typeMeta {
	var t typeMeta
	_ = json.Unmarshal(manifest.Object, &t) // what has no type is no machine
	return t
}

// Describes reports whether an object is of the machine API, and so is for the installer and not for the cluster.
func Describes(manifest api.Manifest) bool {
	return strings.HasPrefix(typeOf(manifest).APIVersion, group+"/")
}

// SpecCheck checks a providerSpec.value for a machine of the pool.
type SpecCheck func(pool string, value json.RawMessage) error

// Read returns the machines and the sets that the manifests describe, and reports all that is wrong with them at once.
// The check is nil on a platform that has no settings for machines.
func Read(manifests []api.Manifest, config *installconfig.Config, infraID string, check SpecCheck) ([]api.Machine, []api.MachineSet, error) {
	r := reader{infraID: infraID, check: check, pools: []string{api.MasterPool}, sources: map[string]string{}}
	for _, pool := range config.Compute {
		r.pools = append(r.pools, pool.Name)
	}
	var errs []error
	for _, manifest := range manifests {
		if !Describes(manifest) {
			continue
		}
		if err := r.read(manifest); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", manifest.Source, err))
		}
	}
	if errs != nil {
		return nil, nil, errors.Join(errs...)
	}
	return r.machines, r.sets, checkCounts(r.machines, config)
}

// Count returns how many of the machines are in a pool.
func Count(machines []api.Machine, pool string) int {
	n := 0
	for _, machine := range machines {
		if machine.Pool == pool {
			n++
		}
	}
	return n
}

func checkCounts(machines []api.Machine, config *installconfig.Config) error {
	if Count(machines, api.MasterPool) == 0 {
		return fmt.Errorf("no file %s* has a master Machine, and a cluster needs one; "+
			"to make the machines yourself, use platform none", FilePrefix)
	}
	subnets := 0
	for _, network := range config.Networking.ClusterNetwork {
		subnets += 1 << (network.HostPrefix - network.CIDR.Bits())
	}
	if len(machines) > subnets {
		return fmt.Errorf("the files %s* describe %d machines, but networking.clusterNetwork has pod subnets for %d; "+
			"lower the replicas or widen that network", FilePrefix, len(machines), subnets)
	}
	return nil
}

type reader struct {
	infraID  string
	pools    []string
	check    SpecCheck
	machines []api.Machine
	sets     []api.MachineSet
	// sources has the file of each machine, by name.
	sources map[string]string
}

func (r *reader) read(manifest api.Manifest) error {
	switch t := typeOf(manifest); t {
	case typeMeta{apiVersion, "Machine"}:
		return r.readMachine(manifest)
	case typeMeta{apiVersion, "MachineSet"}:
		return r.readSet(manifest)
	default:
		return fmt.Errorf("nothing acts on a %s of %s, only on a Machine or MachineSet of %s; remove it", t.Kind, t.APIVersion, apiVersion)
	}
}

func (r *reader) readMachine(manifest api.Manifest) error {
	machine, err := decode[object[machineSpec]](manifest.Object)
	if err != nil {
		return err
	}
	pool, err := r.pool("metadata.labels", machine.Metadata.Labels)
	if err != nil {
		return err
	}
	spec := machine.Spec.ProviderSpec.Value
	if err := r.checkSpec("spec", pool, spec); err != nil {
		return err
	}
	return r.add(api.Machine{Name: machine.Metadata.Name, Pool: pool, Spec: spec}, manifest.Source)
}

func (r *reader) readSet(manifest api.Manifest) error {
	set, err := decode[object[setSpec]](manifest.Object)
	if err != nil {
		return err
	}
	if err := r.checkLabels("metadata.labels", set.Metadata.Labels); err != nil {
		return err
	}
	pool, err := r.pool("spec.template.metadata.labels", set.Spec.Template.Metadata.Labels)
	replicas := 1 // the API's default
	if set.Spec.Replicas != nil {
		replicas = *set.Spec.Replicas
	}
	switch {
	case err != nil:
		return err
	case pool == api.MasterPool:
		return errors.New("a MachineSet cannot hold masters; give each master a Machine")
	case set.Spec.Template.Metadata.Name != "":
		return errors.New("spec.template.metadata.name cannot be honoured: machines are named after their set; remove it")
	case replicas < 0:
		return fmt.Errorf("spec.replicas is %d; give 0 or more", replicas)
	}
	spec := set.Spec.Template.Spec.ProviderSpec.Value
	if err := r.checkSpec("spec.template.spec", pool, spec); err != nil {
		return err
	}
	return r.addSet(api.MachineSet{Name: set.Metadata.Name, Pool: pool, Replicas: replicas, Spec: spec}, manifest.Source)
}

func (r *reader) addSet(set api.MachineSet, source string) error {
	// A set with no replicas is still made, so its name counts.
	if err := r.checkName(set.Name + "-0"); err != nil {
		return err
	}
	if slices.ContainsFunc(r.sets, func(other api.MachineSet) bool { return other.Name == set.Name }) {
		return fmt.Errorf("metadata.name: another MachineSet is called %s; rename one", set.Name)
	}
	r.sets = append(r.sets, set)
	for n := range set.Replicas {
		member := api.Machine{Name: fmt.Sprintf("%s-%d", set.Name, n), Pool: set.Pool, Set: set.Name, Spec: set.Spec}
		if err := r.add(member, source); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) checkSpec(parent, pool string, value json.RawMessage) error {
	field := parent + ".providerSpec.value"
	switch {
	case r.check == nil && value == nil:
		return nil
	case r.check == nil:
		return fmt.Errorf("this platform cannot honour %s; remove that", field)
	case value == nil || string(value) == "null":
		return fmt.Errorf("%s is required; copy it from a generated manifest", field)
	}
	if err := r.check(pool, value); err != nil {
		return fmt.Errorf("%s: %w", field, err)
	}
	return nil
}

// DecodeSpec reads a providerSpec.value, and refuses the fields that T lacks.
func DecodeSpec[T any](value json.RawMessage) (T, error) { return decode[T](value) }

func decode[T any](data []byte) (T, error) {
	var decoded T
	unknown, err := kubejson.UnmarshalStrict(data, &decoded)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return decoded, fmt.Errorf("%s has the wrong type: it cannot be this %s", cmp.Or(wrong.Field, "the value"), wrong.Value)
	}
	if len(unknown) > 0 {
		var paths []string
		for _, field := range unknown {
			if field, ok := errors.AsType[kubejson.FieldError](field); ok {
				paths = append(paths, field.FieldPath())
			}
		}
		return decoded, fmt.Errorf("this platform cannot honour %s; remove that", strings.Join(paths, ", "))
	}
	return decoded, err
}

// pool returns the pool that a machine's labels put it in.
func (r *reader) pool(field string, labels map[string]string) (string, error) {
	pool := labels[roleLabel]
	if !slices.Contains(r.pools, pool) {
		return "", fmt.Errorf("%s: %s is %q; give one of the pools in %s: %s",
			field, roleLabel, pool, installconfig.FileName, strings.Join(r.pools, ", "))
	}
	if kind, ok := labels[typeLabel]; ok && kind != pool {
		return "", fmt.Errorf("%s: %s and %s differ; give both the pool's name", field, typeLabel, roleLabel)
	}
	return pool, r.checkLabels(field, labels)
}

func (r *reader) checkLabels(field string, labels map[string]string) error {
	if cluster, ok := labels[clusterLabel]; ok && cluster != r.infraID {
		return fmt.Errorf("%s: %s is %q, but this cluster is %s; correct it", field, clusterLabel, cluster, r.infraID)
	}
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		if !slices.Contains([]string{clusterLabel, roleLabel, typeLabel, setLabel}, key) {
			return fmt.Errorf("%s: %s cannot be honoured, as machine objects are not put into the cluster; remove it", field, key)
		}
	}
	return nil
}

func (r *reader) checkName(name string) error {
	switch {
	case !strings.HasPrefix(name, r.infraID+"-"):
		return fmt.Errorf("metadata.name must start with %q, the cluster's infra ID and a dash", r.infraID+"-")
	case len(validation.IsDNS1123Label(name)) > 0:
		return fmt.Errorf("metadata.name gives a machine the host name %q; use at most 63 lower-case letters, digits and dashes", name)
	}
	return nil
}

func (r *reader) add(machine api.Machine, source string) error {
	if err := r.checkName(machine.Name); err != nil {
		return err
	}
	switch name := machine.Name; {
	case len(r.machines) == maxMachines:
		return fmt.Errorf("a cluster has at most %d machines; lower the replicas", maxMachines)
	case name == r.infraID+"-"+api.BootstrapPool:
		return fmt.Errorf("metadata.name: %s is the bootstrap machine's name; choose another", name)
	case r.sources[name] != "":
		return fmt.Errorf("metadata.name: %s also describes a machine %s; rename one", r.sources[name], name)
	}
	r.sources[machine.Name] = source
	r.machines = append(r.machines, machine)
	return nil
}
