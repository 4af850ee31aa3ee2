// Package status tells how far a directory has come, and how its cluster is.
package status

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/command"
	"github.com/installer/installer/pkg/install/internal/exit"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/install/internal/output"
	"github.com/installer/installer/pkg/install/internal/prometheus"
	"github.com/installer/installer/pkg/install/internal/rotate"
	"github.com/installer/installer/pkg/install/internal/workdir"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/pki"
)

// Report is the output of `status -o json`. Its lists are never null.
type Report struct {
	ClusterName string        `json:"clusterName,omitempty"`
	ClusterID   string        `json:"clusterID,omitempty"`
	InfraID     string        `json:"infraID,omitempty"`
	State       state         `json:"state"`
	Reason      string        `json:"reason,omitempty"`
	Kubernetes  version       `json:"kubernetes,omitzero"`
	Addresses   addresses     `json:"addresses"`
	Stages      []stageStatus `json:"stages"`
	Files       []asset.Entry `json:"files"`
	// Edits are not applied yet. Unfinished is set if the directory has taken some that the cluster may lack.
	Edits         []string        `json:"unappliedEdits"`
	Unfinished    bool            `json:"unfinishedChange"`
	StaleIgnition []string        `json:"staleIgnitionFiles"`
	Conditions    []api.Condition `json:"conditions"`
	Machines      []machine       `json:"machines"`
	// MachinesUnknown says why the platform could not be asked.
	MachinesUnknown string       `json:"machinesUnknown,omitempty"`
	Nodes           []Node       `json:"nodes"`
	Certificates    []api.Expiry `json:"certificates"`
	// Warnings name the certificates that end soon.
	Warnings []string `json:"warnings"`
	// Rotation is the command of one that has begun and not ended.
	Rotation   string    `json:"unfinishedRotation,omitempty"`
	LastBackup time.Time `json:"lastBackup,omitzero"`
	// Monitoring is set if that add-on is on. AlertsUnknown says why it could not be asked.
	Monitoring    bool               `json:"monitoring,omitempty"`
	Alerts        []prometheus.Alert `json:"alerts"`
	AlertsUnknown string             `json:"alertsUnknown,omitempty"`

	progress
	machinesListed, agentsAnswer bool
	machinesAsked                time.Time
}

type addresses struct {
	// API is the URL that the installer dials.
	API string `json:"api,omitempty"`
	// Endpoint is the platform's own name or address of the API's balancer.
	Endpoint string `json:"endpoint,omitempty"`
	// Domain has the names api, api-int and *.apps.
	Domain string `json:"domain,omitempty"`
}

type stageStatus struct {
	Name string `json:"name"`
	Done bool   `json:"done"`
}

// Print prints how the directory and its cluster are. It takes no lock and writes nothing in the directory.
func Print(ctx context.Context, env *command.Env, w io.Writer, format output.Format) error {
	_, err := report(ctx, env, w, format)
	return err
}

// Check is Print, and then fails unless the state is healthy.
func Check(ctx context.Context, env *command.Env, w io.Writer, format output.Format) error {
	s, err := report(ctx, env, w, format)
	if err != nil || s.State == healthy {
		return err
	}
	return exit.Cluster.Wrap(fmt.Errorf("the cluster's state is %s", s.summary()))
}

func report(ctx context.Context, env *command.Env, w io.Writer, format output.Format) (Report, error) {
	s, err := Read(ctx, env, Report{})
	if err != nil {
		return s, err
	} else if format != "" {
		return s, output.Encode(w, format, s)
	}
	return s, s.write(w)
}

// Read finds out what Print prints. It takes the machines from an earlier report while that is recent, since a cloud limits its requests.
func Read(ctx context.Context, env *command.Env, earlier Report) (s Report, err error) {
	if err := env.CheckInstallDir(); err != nil {
		return s, err
	}
	store, err := asset.Read(env.Dir)
	if err != nil {
		return s, err
	}
	t, err := workdir.ReadTarget(env)
	if err != nil && env.Dir.Has(graph.MetadataFile) {
		return s, err
	} else if errors.Is(err, workdir.ErrNoCluster) {
		t = clusterOfCopy(ctx, env, store)
	}
	if s, err = readDirectory(env, store, t); err != nil {
		return s, err
	}
	if err := s.survey(ctx, env, store, t, earlier); err != nil {
		return s, err
	}
	// Only the directory that made the cluster has a record of its install. The balancer leads to a master's node API once the bootstrap machine is gone.
	s.installed = s.installed || store.Finished() || !store.Sealed() && s.agentsAnswer && !s.APIAnswers()
	s.State, s.Reason = s.judge()
	s.Warnings = expiryWarnings(s.Certificates, time.Now())
	return s, nil
}

func readDirectory(env *command.Env, store *asset.Store, t workdir.Target) (Report, error) {
	s := Report{
		ClusterName: t.ClusterName, ClusterID: t.ClusterID, InfraID: t.InfraID,
		Stages: []stageStatus{
			{"install-config", store.Has(graph.ConfigID) || env.Dir.Has(installconfig.FileName)},
			{"manifest-templates", store.Has(graph.TemplatesID)},
			{"manifests", store.Has(graph.ManifestsID)},
			{"ignition-configs", store.Has(graph.MetadataID)},
			{"cluster", store.Finished()},
		},
		Conditions: []api.Condition{}, Machines: []machine{}, Nodes: []Node{}, Alerts: []prometheus.Alert{},
	}
	edits, stale, err := workdir.Unapplied(env, store)
	if err != nil {
		return s, err
	}
	last, err := workdir.ReadLastChange(store)
	if err != nil {
		return s, err
	}
	s.Edits, s.StaleIgnition, s.Unfinished = append([]string{}, edits...), append([]string{}, stale...), last.Unfinished
	if s.Files, err = ChangedFiles(env, store); err != nil {
		return s, err
	}
	if s.Kubernetes, err = readVersion(store); err != nil {
		return s, err
	}
	if rotation, err := rotate.Read(store); err != nil {
		return s, err
	} else if rotation.Running() {
		s.Rotation = rotation.Parts.Command()
	}
	s.Certificates, err = expiries(store)
	return s, err
}

// expiries lists the certificates in the state, which only a rotation renews.
func expiries(store *asset.Store) ([]api.Expiry, error) {
	all := []api.Expiry{}
	if !store.Has(graph.MetadataID) {
		return all, nil
	}
	keys, err := asset.Recall[pki.Keys](store, graph.KeysID)
	admin, adminErr := asset.Recall[pki.Pair](store, graph.AdminID)
	server, serverErr := asset.Recall[pki.Pair](store, graph.ConfigServerID)
	return append(all,
		api.Expiry{Name: "the authorities", NotAfter: firstExpiry(keys)},
		api.Expiry{Name: graph.KubeconfigFile, NotAfter: admin.NotAfter()},
		api.Expiry{Name: "the config server", NotAfter: server.NotAfter()},
	), errors.Join(err, adminErr, serverErr)
}

// ChangedFiles lists the files that are not as they were generated.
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
