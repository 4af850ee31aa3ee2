// Package workdir reads and keeps an install directory: its config, the edits in it, its records and its clean-up.
package workdir

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/installer/installer/internal/input"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/command"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/platform"
)

var ErrNoCluster = errors.New("it has no " + graph.MetadataFile + ", so it made no cluster")

// Target is a cluster to act on, as metadata.json names it.
type Target struct {
	api.Metadata
	// Platform is empty for a cluster whose machines the user made.
	Platform string
}

func ReadTarget(env *command.Env) (Target, error) {
	data, err := input.ReadFile(env.Dir.Join(graph.MetadataFile), input.MaxFile)
	if errors.Is(err, fs.ErrNotExist) {
		data, err = lostMetadata(env)
	}
	if err != nil {
		return Target{}, err
	}
	t, err := ParseTarget(data)
	if err != nil {
		return Target{}, fmt.Errorf("%s: %w; correct it, or remove it to use the state's copy", graph.MetadataFile, err)
	}
	return t, nil
}

// lostMetadata returns the state's copy. A lost metadata.json must never pass for no cluster.
func lostMetadata(env *command.Env) ([]byte, error) {
	store, err := asset.Read(env.Dir)
	switch {
	case err == nil && store.Has(graph.MetadataID):
		return store.LastUsed(graph.MetadataID, graph.MetadataFile), nil
	case err == nil && !slices.ContainsFunc(IdentityFiles, env.Dir.Has):
		return nil, fmt.Errorf("%s: %w", env.Dir.Path, ErrNoCluster)
	}
	return nil, fmt.Errorf("%s may have made a cluster, but has no %s and no state that names one. "+
		"Put %[2]s back, or run `destroy cluster --infra-id ID --platform NAME`; %[3]s has the ID if `create cluster` ran here",
		env.Dir.Path, graph.MetadataFile, command.LogFile)
}

// NamedTarget is the target of a metadata.json that holds only an infra ID and a place.
func NamedTarget(env *command.Env, infraID string, name string, at platform.Location) (Target, error) {
	t := Target{Metadata: api.Metadata{InfraID: infraID}, Platform: name}
	if err := checkInfraID(infraID); err != nil {
		return t, err
	}
	finder, err := env.Finder(name)
	if err != nil {
		return t, err
	}
	err = finder.Locate(at, &t.Metadata)
	return t, err
}

func checkInfraID(id string) error {
	if !infraIDPattern.MatchString(id) {
		return fmt.Errorf("the infraID is %q, and must be letters, digits and dashes", id)
	}
	return nil
}

var infraIDPattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9-]{0,62}$`)

func ParseTarget(data []byte) (Target, error) {
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	var t Target
	var keys map[string]json.RawMessage
	if err := json.Unmarshal(data, &keys); err != nil {
		return t, fmt.Errorf("not a JSON object: %w", err)
	}
	if err := json.Unmarshal(data, &t.Metadata); err != nil {
		return t, err
	}
	// Any object may be a platform that this binary lacks, but for one that Red Hat's installer writes.
	maps.DeleteFunc(keys, func(key string, value json.RawMessage) bool { return value[0] != '{' || key == "customFeatureSet" })
	platforms := slices.Sorted(maps.Keys(keys))
	switch {
	case len(platforms) > 1:
		return t, fmt.Errorf("a cluster has one platform, not %s", strings.Join(platforms, " and "))
	case len(platforms) == 1:
		t.Platform = platforms[0]
	}
	return t, checkInfraID(t.InfraID)
}

// ProvisionerOf returns the platform that made a cluster. Instead says what the user does where none did.
func ProvisionerOf(env *command.Env, t Target, instead string) (platform.Provisioner, error) {
	if t.Platform != "" {
		p, err := env.Platform(t.Platform)
		if err != nil {
			return nil, fmt.Errorf("cluster %s is untouched: %w. Use the installer that made the cluster", t.InfraID, err)
		}
		if provisioner, ok := p.(platform.Provisioner); ok {
			return provisioner, nil
		}
	}
	return nil, fmt.Errorf("cluster %s has no platform that makes machines, as with platform none: %s", t.InfraID, instead)
}
