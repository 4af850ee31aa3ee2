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

// readTarget falls back on the state's copy, so that a lost metadata.json never passes for no cluster.
func (i *Installer) readTarget() (target, error) {
	data, err := os.ReadFile(i.dir.Join(metadataFile))
	if errors.Is(err, fs.ErrNotExist) {
		var store *asset.Store
		if store, err = asset.Read(i.dir); err != nil {
			return target{}, fmt.Errorf("there is no %s, and the state's copy cannot be read; "+
				"name the cluster with `destroy cluster --infra-id ID --platform NAME`, or remove the state if it made no cluster", metadataFile)
		}
		if data = store.LastUsed(metadataID, metadataFile); data == nil {
			return target{}, fmt.Errorf("%s: %w", i.dir.Path, errNoCluster)
		}
	}
	if err != nil {
		return target{}, err
	}
	t, err := parseTarget(data)
	if err != nil {
		return t, fmt.Errorf("%s: %w; correct it, or remove it to use the state's copy", metadataFile, err)
	}
	return t, nil
}

// namedTarget is the target of a metadata.json that holds only an infra ID and a platform.
func namedTarget(infraID, platformName string) (target, error) {
	return parseTarget(fmt.Appendf(nil, `{"infraID": %q, %q: {}}`, infraID, platformName))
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
	case !infraIDPattern.MatchString(t.InfraID):
		return t, fmt.Errorf("the infraID is %q, and must be letters, digits and dashes", t.InfraID)
	case len(platforms) == 1:
		t.platform = platforms[0]
	}
	return t, nil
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
