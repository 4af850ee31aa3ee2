package install

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/platform"
)

var errNoCluster = errors.New("it has no " + metadataFile + ", so it made no cluster")

// target is a cluster to act on, as metadata.json names it.
type target struct {
	api.Metadata
	// platform is empty for a cluster whose machines the user made.
	platform string
}

func (i *Installer) readTarget() (target, error) {
	data, err := os.ReadFile(i.dir.Join(metadataFile))
	if errors.Is(err, fs.ErrNotExist) {
		data, err = i.lostMetadata()
	}
	if err != nil {
		return target{}, err
	}
	t, err := parseTarget(data)
	if err != nil {
		return target{}, fmt.Errorf("%s: %w; correct it, or remove it to use the state's copy", metadataFile, err)
	}
	return t, nil
}

// lostMetadata returns the state's copy. A lost metadata.json must never pass for no cluster.
func (i *Installer) lostMetadata() ([]byte, error) {
	store, err := asset.Read(i.dir)
	switch {
	case err == nil && store.Has(metadataID):
		return store.LastUsed(metadataID, metadataFile), nil
	case err == nil && !slices.ContainsFunc(identityFiles, i.dir.Has):
		return nil, fmt.Errorf("%s: %w", i.dir.Path, errNoCluster)
	}
	return nil, fmt.Errorf("%s may have made a cluster, but has no %s and no state that names one. "+
		"Put %[2]s back, or run `destroy cluster --infra-id ID --platform NAME`; %[3]s has the ID if `create cluster` ran here",
		i.dir.Path, metadataFile, logFile)
}

// namedTarget is the target of a metadata.json that holds only an infra ID and a place.
func (i *Installer) namedTarget(infraID string, place Place) (target, error) {
	t := target{Metadata: api.Metadata{InfraID: infraID}, platform: place.Platform}
	if err := checkInfraID(infraID); err != nil {
		return t, err
	}
	finder, err := i.finder(place.Platform)
	if err != nil {
		return t, err
	}
	err = finder.Locate(place.Location, &t.Metadata)
	return t, err
}

func checkInfraID(id string) error {
	if !infraIDPattern.MatchString(id) {
		return fmt.Errorf("the infraID is %q, and must be letters, digits and dashes", id)
	}
	return nil
}

var infraIDPattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9-]{0,62}$`)

func parseTarget(data []byte) (target, error) {
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	var t target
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
		t.platform = platforms[0]
	}
	return t, checkInfraID(t.InfraID)
}

// provisionerOf returns the platform that made a cluster. Instead says what the user does where none did.
func (i *Installer) provisionerOf(t target, instead string) (platform.Provisioner, error) {
	if t.platform != "" {
		p, err := i.platform(t.platform)
		if err != nil {
			return nil, fmt.Errorf("cluster %s is untouched: %w. Use the installer that made the cluster", t.InfraID, err)
		}
		if provisioner, ok := p.(platform.Provisioner); ok {
			return provisioner, nil
		}
	}
	return nil, fmt.Errorf("cluster %s has no platform that makes machines, as with platform none: %s", t.InfraID, instead)
}
