package create

import (
	"context"
	"fmt"

	"github.com/installer/installer/pkg/install/internal/exit"
	"github.com/installer/installer/pkg/install/internal/rotate"
	"github.com/installer/installer/pkg/install/internal/workdir"
)

// What the other commands must mind in a cluster whose credentials have been rotated.

func unfinishedRotation(r rotate.Record) error {
	return fmt.Errorf("a rotation has not ended; run `%s` first", r.Parts.Command())
}

// checkNoRotation keeps the revisions that a rollback returns to from holding keys that are about to be dropped.
func (c *clusterRun) checkNoRotation() error {
	record, err := rotate.Read(c.store)
	if err == nil && record.Running() {
		return unfinishedRotation(record)
	}
	return err
}

// checkKeys refuses a directory from before a rotation, even with --take-over.
func (c *clusterRun) checkKeys() error {
	if len(c.survey.Published) == 0 {
		return nil
	}
	return rotate.CheckKnown(c.store, c.survey.Published[0].Rotation)
}

// renewRestored removes from restored data what it has of earlier keys. The masters and the applier mend the rest by themselves.
func (c *clusterRun) renewRestored(ctx context.Context) error {
	restore, err := workdir.ReadRestore(c.store)
	keys := c.Keys.Value()
	if err != nil || !restore.Loaded || keys.Rotation == 0 {
		return err
	}
	ctx, cancel := c.Limit(ctx, stepTimeout)
	defer cancel()
	err = c.cluster.SetClientCAs(ctx, keys)
	if err == nil {
		err = c.reissueTokens(ctx)
	}
	if err == nil && keys.FormerEncryption != nil {
		err = c.rewriteSecrets(ctx)
	}
	return exit.Cluster.Wrap(err)
}
