// Package exporter writes cluster-agent's metrics for Prometheus. docs/monitoring.md lists them.
package exporter

import (
	"bytes"
	"context"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/sirupsen/logrus"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/installer/installer/internal/lock"
	"github.com/installer/installer/internal/poolsecret"
	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/internal/versions"
	"github.com/installer/installer/pkg/agent/internal/kube"
	"github.com/installer/installer/pkg/api"
)

// Exporter is a node's.
type Exporter struct {
	Log    logrus.FieldLogger
	Config api.AgentConfig
	State  func(context.Context) (revision.State, error)
	// Cluster is set on a master, which also speaks for the whole cluster.
	Cluster *kube.Client
}

// gauges is a page in Prometheus' text format.
type gauges struct{ bytes.Buffer }

// add takes labels as names and values in turn.
func (g *gauges) add(name string, value int64, labels ...string) {
	var pairs []string
	for n := 0; n < len(labels); n += 2 {
		pairs = append(pairs, fmt.Sprintf("%s=%q", labels[n], labels[n+1]))
	}
	fmt.Fprintf(g, "cluster_agent_%s{%s} %d\n", name, strings.Join(pairs, ","), value)
}

func count(truth bool) int64 {
	if truth {
		return 1
	}
	return 0
}

func (e Exporter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var g gauges
	err := e.addNode(r.Context(), &g)
	if err == nil && e.Cluster != nil {
		err = e.addCluster(r.Context(), &g)
	}
	if err != nil {
		e.Log.Warnf("Gathering metrics: %v", err)
		http.Error(w, "the journal of cluster-agent has the cause", http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Content-Type", "text/plain; version=0.0.4")
	_, _ = g.WriteTo(w)
}

func (e Exporter) addNode(ctx context.Context, g *gauges) error {
	state, err := e.State(ctx)
	if err != nil {
		return err
	}
	g.add("revision_info", 1, "pool", state.Pool, "revision", state.Revision)
	g.add("revision_applying", count(state.Applying != ""))
	g.add("revision_failed", count(state.Failure != ""))
	g.add("faults", int64(len(state.Faults)))
	if len(state.Snapshots) > 0 {
		g.add("last_snapshot_timestamp_seconds", state.Snapshots[0].Taken.Unix())
	}
	for _, pattern := range []string{api.PKIDir + "/*.crt", api.PKIDir + "/*.pem", "/var/lib/kubelet/pki/*-current.pem"} {
		paths, _ := filepath.Glob(pattern) // the patterns are valid
		for _, path := range paths {
			if end, ok := endOf(path); ok {
				g.add("certificate_expiry_timestamp_seconds", end.Unix(), "file", filepath.Base(path))
			}
		}
	}
	return nil
}

// endOf reads a file's first certificate. Any others are those of former CAs.
func endOf(path string) (time.Time, bool) {
	text, _ := os.ReadFile(path) // a file that has just gone has no end
	block, _ := pem.Decode(text)
	if block == nil {
		return time.Time{}, false
	}
	certificate, err := x509.ParseCertificate(block.Bytes)
	if err != nil {
		return time.Time{}, false
	}
	return certificate.NotAfter, true
}

func (e Exporter) addCluster(ctx context.Context, g *gauges) error {
	minor, _ := lock.Embedded().Minor(versions.MinorOf(e.Config.Release.Version))
	if end, err := time.Parse(time.DateOnly, minor.SupportEnds); err == nil {
		g.add("support_end_timestamp_seconds", end.Unix(), "minor", versions.MinorOf(e.Config.Release.Version))
	}
	core, cached := e.Cluster.CoreV1(), metav1.GetOptions{ResourceVersion: "0"}
	backup, err := core.ConfigMaps(metav1.NamespaceSystem).Get(ctx, api.BackupConfigMap, cached)
	if err != nil && !apierrors.IsNotFound(err) {
		return err
	} else if created, err := time.Parse(time.RFC3339, backup.Data[api.BackupKey]); err == nil {
		g.add("last_backup_timestamp_seconds", created.Unix())
	}
	secret, err := core.Secrets(metav1.NamespaceSystem).Get(ctx, api.PoolsSecret, cached)
	if err != nil {
		return err
	}
	pools, _ := poolsecret.Decode(secret.Data)
	nodes, err := core.Nodes().List(ctx, metav1.ListOptions{ResourceVersion: "0"})
	if err != nil {
		return err
	}
	for _, pool := range pools {
		var behind int64
		for _, node := range nodes.Items {
			behind += count(node.Labels[api.PoolLabel] == pool.Name && node.Annotations[api.RevisionAnnotation] != pool.Revision)
		}
		g.add("nodes_behind", behind, "pool", pool.Name)
	}
	return nil
}
