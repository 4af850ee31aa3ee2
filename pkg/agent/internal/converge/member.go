package converge

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/installer/installer/internal/revision"
)

// Current reads the revision that the node has.
func (n Node) Current() (revision.Revision, error) {
	r, err := n.record()
	if err != nil {
		return nil, err
	}
	return n.load(r.Current)
}

func (n Node) has(name string) bool {
	_, err := os.Stat(n.path(name))
	return err == nil
}

// NoteData records that etcd has data on this master.
func (n Node) NoteData() error {
	if n.has(revision.HadDataFile) {
		return nil
	}
	return n.writeState(revision.HadDataFile, nil)
}

// DataLost reports whether etcd's data has gone. Started without it, etcd would break the others' quorum or begin an empty cluster.
func (n Node) DataLost() bool { return n.has(revision.HadDataFile) && !n.has(etcdData) }

// Removed reports whether Retire was called, in this boot or an earlier one.
func (n Node) Removed() bool { return n.has(revision.RemovedFile) }

// Leave takes a master out of service. Its etcd member runs on, since its removal may need its vote.
func (n Node) Leave(ctx context.Context) error {
	if n.Busy() {
		return errors.New("the node is applying a revision")
	}
	return restarter{Node: n}.stop(ctx, []string{kubeletUnit, "kube-controller-manager.service", "kube-scheduler.service"}, []string{apiServerUnit, etcdUnit})
}

// Retire stops for good all that could write to the cluster.
func (n Node) Retire(ctx context.Context) error {
	return errors.Join(n.writeState(revision.RemovedFile, nil), onUnits(ctx, "stop --no-block", append(slices.Clone(controlPlaneUnits), kubeletUnit)))
}
