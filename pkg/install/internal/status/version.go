package status

import (
	"time"

	"github.com/installer/installer/internal/lock"
	"github.com/installer/installer/internal/versions"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/install/internal/workdir"
)

// version is the Kubernetes that the directory has on record.
type version struct {
	Version string `json:"version"`
	// Emulates is the minor that it behaves as, during a reversible upgrade.
	Emulates    string `json:"emulates,omitempty"`
	SupportEnds string `json:"supportEnds,omitempty"`
	// Unfinished names the upgrade or the rollback that has begun and not ended.
	Unfinished string `json:"unfinished,omitempty"`
}

func readVersion(store *asset.Store) (version, error) {
	recorded, err := asset.Recall[api.Release](store, graph.ReleaseID)
	if err != nil {
		return version{}, err
	}
	record, err := workdir.ReadUpgrade(store)
	if record.Running != "" {
		recorded = record.Reached
	}
	server, _ := recorded.Component("kube-apiserver")
	// The oldest part is the one whose support ends first.
	minor, _ := lock.Embedded().Minor(versions.MinorOf(recorded.Version))
	return version{Version: server.Version, Emulates: server.Emulates, SupportEnds: minor.SupportEnds, Unfinished: record.Running}, err
}

func (v version) String() string {
	text := v.Version
	if v.Emulates != "" {
		text += ", behaving as " + v.Emulates + " until `upgrade cluster` or `rollback cluster`"
	}
	switch {
	case v.SupportEnds == "":
		return text
	case v.SupportEnds < time.Now().Format(time.DateOnly):
		return text + "; support ended on " + v.SupportEnds
	}
	return text + "; support ends on " + v.SupportEnds
}
