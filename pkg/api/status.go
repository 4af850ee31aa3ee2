package api

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The ConfigMap kube-system/bootstrap reports the bootstrap machine's progress.
const (
	BootstrapConfigMap = "bootstrap"

	// BootstrapStatusKey holds one of the three states below.
	BootstrapStatusKey = "status"
	// BootstrapConditionsKey holds a JSON list of Condition.
	BootstrapConditionsKey = "conditions"
	// BootstrapManifestsKey is set by an installer that has newer manifests, and applies them itself after bootstrap.
	BootstrapManifestsKey = "manifestsReplaced"

	BootstrapProgressing = "progressing"
	// BootstrapRejected means that the cluster refuses a manifest for what it says.
	BootstrapRejected = "rejected"
	BootstrapComplete = "complete"
)

// ClusterVersionName is the name of the one ClusterVersion.
const ClusterVersionName = "version"

// ReporterLease, in kube-system, is held by the master that writes the reports.
const ReporterLease = "cluster-agent"

// PoolsField, in the ClusterVersion's spec, holds the first 16 hex digits of the SHA-256 of the published pools once the installer has changed them.
const PoolsField = "machinePools"

// ConfigResource names a resource of config.openshift.io/v1, such as "clusteroperators".
func ConfigResource(plural string) schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: "config.openshift.io", Version: "v1", Resource: plural}
}

// The condition types of ClusterOperators and the ClusterVersion.
const (
	Available   = "Available"
	Progressing = "Progressing"
	Degraded    = "Degraded"
	Failing     = "Failing"
)

// ReportOf reads the status of a ClusterOperator or the ClusterVersion.
func ReportOf(object *unstructured.Unstructured) (Report, error) {
	var typed struct {
		Status Report `json:"status"`
	}
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &typed)
	return typed.Status, err
}

// Report is the status of a ClusterOperator or the ClusterVersion.
type Report struct {
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// Versions is set on a ClusterOperator.
	Versions []Version `json:"versions,omitempty"`
	// ObservedGeneration is the last generation of the ClusterVersion that the cluster has reached.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// ProbedGeneration is the generation of the ClusterVersion that the probes behind this report came after, whatever they found.
	ProbedGeneration int64 `json:"probedGeneration,omitempty"`
	// ProbedAt is when those probes ran. Agents that have no node API leave it out.
	ProbedAt *metav1.Time `json:"probedAt,omitempty"`
	// Desired and History are set on the ClusterVersion.
	Desired Version  `json:"desired,omitzero"`
	History []Update `json:"history,omitempty"`
}

// Version is the version of something named, or of the whole cluster.
type Version struct {
	Name    string `json:"name,omitempty"`
	Version string `json:"version"`
}

// Update is an entry in the ClusterVersion's history.
type Update struct {
	// State is "Partial" or "Completed".
	State          string       `json:"state"`
	Version        string       `json:"version"`
	StartedTime    metav1.Time  `json:"startedTime"`
	CompletionTime *metav1.Time `json:"completionTime,omitempty"`
}
