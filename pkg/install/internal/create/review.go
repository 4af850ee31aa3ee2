package create

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/coreos/ignition/v2/config/v3_3/types"

	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/ignition"
	"github.com/installer/installer/pkg/install/internal/command"
	"github.com/installer/installer/pkg/install/internal/review"
	"github.com/installer/installer/pkg/install/internal/workdir"
)

// review says what can be known of the manifests without a cluster. Once machines exist, it is silent about files that were taken before.
func (c *creation) review(ctx context.Context) error {
	if c.reviewed {
		return nil
	}
	c.reviewed = true
	if err := c.Resolve(ctx, c.Objects, c.Roles); err != nil {
		return err
	}
	files, err := c.ClusterFiles()
	if err != nil {
		return err
	}
	if err := c.checkMonitoring(ctx); err != nil {
		return err
	}
	findings := review.Files(files)
	// A running cluster may have kinds and namespaces from anywhere.
	if !c.store.Sealed() {
		findings = append(findings, review.Missing(files, c.mastersHaveUnits())...)
	}
	for _, role := range c.Roles.Value() {
		for _, snippet := range role.Snippets {
			// The config's own snippets were reported with the config.
			if _, listed := c.Outside.Snippets[snippet.Source]; !listed {
				findings = append(findings, review.Warnings(snippet.Source, snippet.Warnings)...)
			}
		}
	}
	if c.store.Sealed() {
		findings = slices.DeleteFunc(findings, func(f review.Finding) bool { return !slices.Contains(c.pending.Files, f.Path) })
	}
	if c.Fleet.Value().Workers() == 0 && workdir.HasScheduler(c.Env) {
		c.Log.Warn(review.NoWorkers(files))
	}
	return c.report(findings)
}

func (c *creation) mastersHaveUnits() bool {
	return slices.ContainsFunc(c.Roles.Value()[0].Snippets, func(s ignition.Snippet) bool {
		return slices.ContainsFunc(s.Config.Systemd.Units, func(unit types.Unit) bool { return unit.Contents != nil })
	})
}

func (c *creation) report(findings []review.Finding) error {
	const skip = "SKIP_PREFLIGHT_VALIDATIONS"
	var errs []error
	for _, finding := range findings {
		if finding.Fatal && !c.Enabled(skip) {
			errs = append(errs, errors.New(finding.String()))
		} else {
			c.Log.Warn(finding)
		}
	}
	if errs == nil {
		return nil
	}
	return fmt.Errorf("%w\nNothing was written. Mend or remove these manifests; to try them as they are, set %s%s=1", errors.Join(errs...), command.SettingPrefix, skip)
}

// checkAuthorities keeps machines from being made with certificates that none of them would accept.
func (c *creation) checkAuthorities(ctx context.Context) error {
	if c.store.Reached(asset.Bootstrapped) {
		return nil
	}
	if err := c.Resolve(ctx, c.Keys); err != nil {
		return err
	}
	authorities, now := c.Keys.Value().Authorities, time.Now()
	for _, name := range slices.Sorted(maps.Keys(authorities)) {
		pair, err := tls.X509KeyPair(authorities[name].Cert, authorities[name].Key)
		if err != nil {
			return fmt.Errorf("%s is damaged: the authority %s cannot be read: %w", asset.StateFile, name, err)
		}
		problem, limit := "has expired: it was valid until", pair.Leaf.NotAfter
		if now.Before(pair.Leaf.NotBefore) {
			problem, limit = "is not valid yet: it begins at", pair.Leaf.NotBefore
		} else if now.Before(limit) {
			continue
		}
		return fmt.Errorf("the directory's certificate authority %s %s %s, and by this host's clock it is %s. "+
			"Correct the clock; or, if it is right, get new keys with `destroy cluster`, which keeps your files",
			name, problem, limit.UTC().Format(time.RFC3339), now.UTC().Format(time.RFC3339))
	}
	return nil
}
