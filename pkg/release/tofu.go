package release

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/sirupsen/logrus"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/release/internal/assemble"
	"github.com/installer/installer/pkg/release/internal/lock"
)

// Tofu is OpenTofu and one provider, in the cache.
type Tofu struct {
	// Program and Provider are paths.
	Program, Provider string
	// Address is how OpenTofu knows the provider.
	Address string
}

// OpenTofu returns OpenTofu and a provider, such as "aws", and assembles them the first time.
// They are in no manifest, so that only the platforms that use them pay for them.
func OpenTofu(ctx context.Context, log logrus.FieldLogger, provider string) (t Tofu, err error) {
	pins := lock.Embedded()
	tofuPin, _ := pins.Tool("tofu")
	providerPin, ok := pins.Tool("terraform-provider-" + provider)
	if !ok {
		return t, fmt.Errorf("the release pins no Terraform provider %q", provider)
	}
	cache, err := CacheDir()
	if err != nil {
		return t, err
	}
	dir := filepath.Join(cache, "opentofu")
	if t.Program, err = assemble.Tool(ctx, log, dir, tofuPin, ""); err != nil {
		return t, err
	}
	t.Address = providerPin.ProviderAddress()
	t.Provider, err = assemble.Tool(ctx, log, dir, providerPin, t.Program)
	return t, err
}

// ToolVersions lists the pinned tools, as Versions does the components.
func ToolVersions() []api.Component { return describe(lock.Embedded().Tools) }
