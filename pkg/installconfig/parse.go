package installconfig

import (
	"cmp"
	"maps"
	"reflect"
	"strings"
	"sync"

	"github.com/installer/installer/internal/addon"
	"github.com/installer/installer/internal/input"
	"github.com/installer/installer/pkg/installconfig/internal/schema"
	"github.com/installer/installer/pkg/installconfig/internal/yamltree"
)

var configSchema = sync.OnceValue(newSchema)

func newSchema() *schema.Field {
	extras := maps.Clone(extraKeys)
	for _, traits := range allTraits {
		maps.Copy(extras, traits.extraKeys)
	}
	root := schema.Of(reflect.TypeFor[Config](), extras)
	addons := root.Field("addons")
	addons.Enum = addon.Names(func(a addon.Addon) bool { return a.Replaces == "" })
	addons.Elem.Enum = addons.Enum
	return root
}

// Parse reads a config from YAML or JSON, applies its defaults and checks it.
// The error is an *Error that lists everything that is wrong.
func Parse(data []byte) (*Config, []Notice, error) {
	return ParseWith(data, nil)
}

// ParseWith is Parse, and also reports what checkSnippet says of each snippet's path.
func ParseWith(data []byte, checkSnippet func(path string) error) (*Config, []Notice, error) {
	return CurrentDefaults().Parse(data, checkSnippet)
}

// Parse is ParseWith with these defaults. checkSnippet may be nil.
func (d Defaults) Parse(data []byte, checkSnippet func(path string) error) (*Config, []Notice, error) {
	if checkSnippet == nil {
		checkSnippet = func(string) error { return nil }
	}
	if len(data) > maxFileSize {
		return nil, nil, fileError(input.TooLarge(maxFileSize).Error())
	}
	root, err := yamltree.Parse(data)
	if err != nil {
		return nil, nil, fileError(err.Error())
	}
	if root.Kind != yamltree.Mapping {
		return nil, nil, fileError("the file has no keys; it needs apiVersion, baseDomain, metadata.name and platform")
	}

	c, r := &Config{}, newReport()
	decoder{r}.object("", root, configSchema(), reflect.ValueOf(c).Elem())
	c.complete(r, d.filledIn())
	c.checkSnippets(r, checkSnippet)
	if err := r.err(); err != nil {
		return nil, nil, err
	}
	return c, r.sortedNotices(), nil
}

// complete applies the defaults and the rules, one section after another.
// Later sections rely on the defaults of earlier ones.
func (c *Config) complete(r *report, defaults Defaults) {
	c.completeVersion(r)
	c.completeNames(r)
	traits := c.Platform.traits()
	c.completePools(r, defaults)
	c.Networking.applyDefaults(r, defaults, defaults.on(c.Platform).MachineNetwork)
	c.Networking.complete(r, traits, c.machineCount())
	c.completePlatform(r, traits, defaults)
	c.completePullSecret(r)
	c.checkSSHKeys(r)
	c.completeProxy(r)
	c.completeTrustBundle(r, defaults.TrustBundlePolicy)
	c.checkImageSources(r)
	c.Kubernetes.complete(r)
	c.OperatingSystem.complete(defaults)
	c.checkKubeletFields(r)
	c.checkMasterTaint(r)
	c.completeAddons(r, traits, defaults)
	c.checkMonitoring(r)
}

func (c *Config) completeVersion(r *report) {
	switch strings.ToLower(c.APIVersion) {
	case "v1", "v1beta4", "v1beta3":
		c.APIVersion = "v1"
	case "v1beta2", "v1beta1":
		r.errorf("apiVersion", "%s is too old; write v1, and turn the machines list into controlPlane (the master pool) and compute (a list of the others)", c.APIVersion)
	default:
		r.errorf("apiVersion", "%s is not a version of this file; write v1", show(c.APIVersion))
	}
}

func (c *Config) completeNames(r *report) {
	c.BaseDomain = cmp.Or(strings.TrimSuffix(c.BaseDomain, "."), c.BaseDomain)
	validName := checkDomain(r, "metadata.name", c.Metadata.Name)
	validDomain := checkDomain(r, "baseDomain", c.BaseDomain)
	if longest := len("api-int." + c.ClusterDomain()); validName && validDomain && longest > maxDomainLength {
		r.errorf("baseDomain", "api-int.<name>.<baseDomain> would have %d characters, and DNS allows %d; shorten metadata.name or baseDomain", longest, maxDomainLength)
	}
}
