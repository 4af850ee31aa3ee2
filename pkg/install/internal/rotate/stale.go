package rotate

import (
	"fmt"
	"strconv"

	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/install/internal/live"
	"github.com/installer/installer/pkg/pki"
)

// Last numbers the last rotation whose keys the directory has. It is zero before the first.
func Last(store *asset.Store) (int64, error) {
	keys, err := asset.Recall[pki.Keys](store, graph.KeysID)
	return keys.Rotation, err
}

// CheckKnown refuses a directory from before a rotation. It would give the masters old keys, with which they could not read their Secrets.
func CheckKnown(store *asset.Store, rotation int64) error {
	last, err := Last(store)
	if err == nil && rotation > last {
		return fmt.Errorf("the cluster's credentials have been rotated, and this directory has those from before. Nothing was changed.\n%s", live.StaleKeys)
	}
	return err
}

// CheckMasters is CheckKnown for the rotation that a master's revision names, which needs no API.
func CheckMasters(store *asset.Store, masters revision.Revision) error {
	content, found, err := masters.File(api.RotationFile)
	if !found {
		return err
	}
	rotation, err := strconv.ParseInt(string(content), 10, 64)
	if err != nil {
		return err
	}
	return CheckKnown(store, rotation)
}
