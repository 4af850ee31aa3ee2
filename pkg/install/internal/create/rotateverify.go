package create

import (
	"context"
	"slices"
	"time"

	"github.com/installer/installer/internal/satoken"
	"github.com/installer/installer/pkg/install/internal/live"
	"github.com/installer/installer/pkg/install/internal/output"
	"github.com/installer/installer/pkg/install/internal/rotate"
	"github.com/installer/installer/pkg/pki"
)

// tokenReload is how long client-go goes on sending a token before it reads the file again.
const tokenReload = time.Minute

// verifyStep returns when the next step can break nothing.
func (c *rotationRun) verifyStep(ctx context.Context) error {
	verify := map[rotate.Step]func(context.Context) error{
		rotate.TrustBoth: c.verifyTrust, rotate.IssueFromNew: c.verifyRenewal, rotate.DropOld: c.verifyRefusal,
	}[c.rotation.Step]
	c.Log.Infof("Verifying step %d...", c.rotation.Step)
	ctx, cancel := c.Limit(ctx, stepTimeout)
	defer cancel()
	if err := verify(ctx); err != nil {
		return resumable(err, c.command)
	}
	return nil
}

func (c *rotationRun) verifyTrust(ctx context.Context) error {
	if ca, rotated := c.rotation.Keys.Authorities[pki.APIClients]; rotated {
		admin, err := ca.Issue(pki.Admin(), time.Now())
		if err != nil {
			return err
		}
		if err := c.cluster.AwaitVerdict(ctx, admin, true); err != nil {
			return err
		}
	}
	return c.awaitHealth(ctx)
}

// verifyRenewal leaves nothing in use that an old key has signed or encrypted.
func (c *rotationRun) verifyRenewal(ctx context.Context) error {
	if _, err := c.awaitRenewed(ctx); err != nil {
		return err
	}
	renewed := time.Now()
	if c.parts.Has(rotate.ServiceAccountKey) {
		if err := c.reissueTokens(ctx); err != nil {
			return err
		}
	}
	if c.parts.Has(rotate.EncryptionKey) {
		if err := c.rewriteSecrets(ctx); err != nil {
			return err
		}
	}
	if err := c.awaitHealth(ctx); err != nil {
		return err
	}
	if left := tokenReload - time.Since(renewed); c.parts.Has(rotate.ServiceAccountKey) && left > 0 {
		c.Log.Infof("Waiting %s, until pods' clients have read their new tokens...", left.Round(time.Second))
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(left):
		}
		c.Lap("tokens")
	}
	// Again, for a node that has joined meanwhile.
	stale, err := c.awaitRenewed(ctx)
	if stale != nil {
		c.Log.Warnf("kubelet could not give these pods new tokens, and their old ones stop working: %s. `kubectl describe pod` says why", output.Summarize(stale))
	}
	return err
}

func (c *rotationRun) awaitRenewed(ctx context.Context) (stalePods []string, err error) {
	if !c.parts.Has(rotate.CAs, rotate.ServiceAccountKey) {
		return nil, nil
	}
	return c.cluster.AwaitRenewed(ctx, c.rotation.Number, func(node live.Node) bool {
		_, known := c.plan.Desired.Pool(node.Pool)
		// A cloud that replaces a machine leaves its Node behind.
		gone := !node.Ready && c.survey.Fleet != nil && !c.survey.Fleet.Has(node)
		return known && !gone && !slices.Contains(c.plan.Orphans, node.Name)
	})
}

func (c *rotationRun) verifyRefusal(ctx context.Context) error {
	if c.parts.Has(rotate.Kubeconfig) {
		if err := c.cluster.SetClientCAs(ctx, c.Keys.Value()); err != nil {
			return err
		}
		if err := c.cluster.AwaitVerdict(ctx, c.rotation.OldAdmin, false); err != nil {
			return err
		}
	}
	return c.awaitHealth(ctx)
}

func (c *clusterRun) reissueTokens(ctx context.Context) error {
	_, id, err := satoken.PublicKey(c.Keys.Value().ServiceAccount)
	if err != nil {
		return err
	}
	return c.cluster.ReissueTokens(ctx, id)
}

func (c *clusterRun) rewriteSecrets(ctx context.Context) error {
	c.Log.Info("Rewriting the Secrets under the current key...")
	count, err := c.cluster.RewriteSecrets(ctx)
	if err == nil {
		c.Log.Infof("All %d Secrets are under the current key", count)
	}
	return err
}
