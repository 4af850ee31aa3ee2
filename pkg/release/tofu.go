package release

import (
	"archive/zip"
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/sirupsen/logrus"

	"github.com/installer/installer/internal/lock"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/release/internal/assemble"
)

// Tofu is OpenTofu and one provider, in the cache.
type Tofu struct {
	// Program and Provider are paths.
	Program, Provider string
	// Address is how OpenTofu knows the provider.
	Address string
}

// OpenTofu returns OpenTofu and the provider of a platform, such as "aws". The first time, it unpacks them from an installer that carries
// them, or else assembles them. They are in no cluster's release, so that only the platforms that use them pay for them.
// A provider that the release does not pin is one that the running program carries.
func OpenTofu(ctx context.Context, log logrus.FieldLogger, provider string) (t Tofu, err error) {
	pins := lock.Embedded()
	tofuPin, _ := pins.Tool("tofu")
	if t.Program, err = tool(ctx, log, tofuPin, ""); err != nil {
		return t, err
	}
	providerPin, ok := pins.Provider(provider)
	if !ok {
		t.Address = OwnProviderAddress(provider)
		t.Provider, err = os.Executable()
		return t, err
	}
	t.Address = providerPin.ProviderAddress()
	t.Provider, err = tool(ctx, log, providerPin, t.Program)
	return t, err
}

func tool(ctx context.Context, log logrus.FieldLogger, pin lock.Pin, tofu string) (string, error) {
	executable, err := os.Executable()
	if err != nil {
		return "", err
	}
	packed, err := openPacked(executable, Options{})
	if err == nil {
		defer packed.Close()
		if _, ok := packed.manifest.Component(pin.Name); ok {
			return packed.Tool(pin.Name)
		}
	} else if !errors.Is(err, zip.ErrFormat) {
		return "", err
	}
	cache, err := CacheDir()
	if err != nil {
		return "", err
	}
	return assemble.Tool(ctx, log, filepath.Join(cache, "opentofu"), pin, tofu)
}

// OwnProviderAddress is how OpenTofu knows a provider that the installer carries. No registry has it.
func OwnProviderAddress(provider string) string {
	return lock.Pin{Provider: "openshift-install/" + provider}.ProviderAddress()
}

// ToolVersions lists the pinned tools, as Versions does the components.
func ToolVersions() []api.Component { return describe(lock.Embedded().Tools) }
