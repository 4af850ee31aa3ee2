// Package status tells how far a directory has come, and how its cluster is.
package status

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/command"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/install/internal/live"
	"github.com/installer/installer/pkg/install/internal/output"
	"github.com/installer/installer/pkg/install/internal/watch"
	"github.com/installer/installer/pkg/install/internal/workdir"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/pki"
)

const statusTimeout = 5 * time.Second

// status is the output of `status -o json`. Its lists are never null.
type status struct {
	ClusterName  string          `json:"clusterName,omitempty"`
	ClusterID    string          `json:"clusterID,omitempty"`
	InfraID      string          `json:"infraID,omitempty"`
	Stages       []stageStatus   `json:"stages"`
	Files        []asset.Entry   `json:"files"`
	Conditions   []api.Condition `json:"conditions"`
	Certificates []api.Expiry    `json:"certificates"`
}

type stageStatus struct {
	Name string `json:"name"`
	Done bool   `json:"done"`
}

// Print prints the stages done, the files that the user changed and the cluster's conditions.
// It takes no lock and writes nothing in the directory.
func Print(ctx context.Context, env *command.Env, w io.Writer, format output.Format) error {
	if err := env.CheckInstallDir(); err != nil {
		return err
	}
	store, err := asset.Read(env.Dir)
	if err != nil {
		return err
	}
	t, err := workdir.ReadTarget(env)
	if err != nil && env.Dir.Has(graph.MetadataFile) {
		return err
	}
	s := status{
		ClusterName: t.ClusterName, ClusterID: t.ClusterID, InfraID: t.InfraID,
		Stages: []stageStatus{
			{"install-config", store.Has(graph.ConfigID) || env.Dir.Has(installconfig.FileName)},
			{"manifest-templates", store.Has(graph.TemplatesID)},
			{"manifests", store.Has(graph.ManifestsID)},
			{"ignition-configs", store.Has(graph.MetadataID)},
			{"cluster", store.Finished()},
		},
		Conditions: []api.Condition{},
	}
	if s.Files, err = ChangedFiles(env, store); err != nil {
		return err
	}
	if s.Certificates, err = expiries(store); err != nil {
		return err
	}
	// Until the installer has made machines there is no one to ask, unless someone else makes them.
	if env.Dir.Has(graph.KubeconfigFile) && (store.Sealed() || !store.Exists() || t.Platform == "") {
		kubeconfig, err := workdir.Kubeconfig(env)
		if err != nil {
			return err
		}
		ctx, cancel := env.Limit(ctx, statusTimeout)
		defer cancel()
		s.Conditions = append(s.Conditions, watch.Conditions(ctx, kubeconfig)...)
		if cluster, err := live.Connect(env.Log, kubeconfig); err == nil && s.Conditions[0].Met {
			masters, _ := cluster.Expiries(ctx) // there are none until a master is up
			s.Certificates = append(s.Certificates, masters...)
		}
	}
	if format != "" {
		return output.Encode(w, format, s)
	}
	return s.write(w)
}

// expiries lists the certificates in the state, which nothing renews. The authorities are all made at once.
func expiries(store *asset.Store) ([]api.Expiry, error) {
	all := []api.Expiry{}
	if !store.Has(graph.MetadataID) {
		return all, nil
	}
	keys, err := asset.Recall[pki.Keys](store, graph.KeysID)
	admin, adminErr := asset.Recall[pki.Pair](store, graph.AdminID)
	server, serverErr := asset.Recall[pki.Pair](store, graph.ConfigServerID)
	return append(all,
		api.Expiry{Name: "the authorities", NotAfter: keys.Authorities[pki.Root].NotAfter()},
		api.Expiry{Name: graph.KubeconfigFile, NotAfter: admin.NotAfter()},
		api.Expiry{Name: "the config server", NotAfter: server.NotAfter()},
	), errors.Join(err, adminErr, serverErr)
}

func ChangedFiles(env *command.Env, store *asset.Store) ([]asset.Entry, error) {
	changed := []asset.Entry{}
	used, err := asset.Recall[[]byte](store, graph.ConfigID)
	if err != nil {
		return nil, err
	}
	if now, err := installconfig.Read(env.Dir.Path); err == nil && used != nil && !bytes.Equal(now, used) {
		changed = append(changed, asset.Entry{Path: installconfig.FileName, Status: asset.Edited})
	}
	entries, err := graph.New(store, nil).Survey()
	for _, entry := range entries {
		if entry.Status != asset.Generated {
			changed = append(changed, entry)
		}
	}
	return changed, err
}

func (s status) write(w io.Writer) error {
	var text strings.Builder
	if s.InfraID != "" {
		fmt.Fprintf(&text, "Cluster %s, infra ID %s\n\n", cmp.Or(s.ClusterName, "without a name"), s.InfraID)
	}
	text.WriteString("Stages\n")
	for _, stage := range s.Stages {
		fmt.Fprintf(&text, "  %s %s\n", box(stage.Done), stage.Name)
	}
	if len(s.Files) > 0 {
		text.WriteString("\nFiles\n")
	}
	for _, file := range s.Files {
		fmt.Fprintf(&text, "  %-7s %s\n", file.Status, file.Path)
	}
	if len(s.Conditions) > 0 {
		text.WriteString("\nConditions\n")
	}
	for _, condition := range s.Conditions {
		fmt.Fprintf(&text, "  %s %s\n", box(condition.Met), strings.TrimSuffix(condition.Name+": "+condition.Detail, ": "))
	}
	if len(s.Certificates) > 0 {
		text.WriteString("\nCertificates expire\n")
	}
	for _, c := range s.Certificates {
		if c.Renewed {
			c.Name += ", unless renewed"
		}
		fmt.Fprintf(&text, "  %s  %s\n", c.NotAfter.UTC().Format("2006-01-02 15:04"), c.Name)
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func box(ticked bool) string {
	if ticked {
		return "[x]"
	}
	return "[ ]"
}
