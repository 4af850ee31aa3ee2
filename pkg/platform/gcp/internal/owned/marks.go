// Package owned finds, by their marks, what clusters own in a project, and says how to delete it.
package owned

import "strings"

const (
	labelPrefix       = "kubernetes-io-cluster-"
	labelValue        = "owned"
	descriptionPrefix = "Made by openshift-install for the cluster "
)

// Label marks the kinds that take labels.
func Label(infraID string) (key, value string) { return labelPrefix + infraID, labelValue }

// Filter selects, in a listing of Compute Engine, what has the label.
func Filter(infraID string) string {
	return "labels." + labelPrefix + infraID + `="` + labelValue + `"`
}

// Description marks all kinds that have one. Some get their labels only in a second call, which a killed run may not have made.
func Description(infraID string) string { return descriptionPrefix + infraID }

// BootstrapName is the name of the bootstrap machine, its firewall rule and its bucket.
func BootstrapName(infraID string) string { return infraID + "-bootstrap" }

// Owners returns the infra IDs that marks name.
func Owners(description string, labels map[string]string) (infraIDs []string) {
	if infraID, ok := strings.CutPrefix(description, descriptionPrefix); ok && !strings.Contains(infraID, " ") {
		infraIDs = append(infraIDs, infraID)
	}
	for key, value := range labels {
		if infraID, ok := strings.CutPrefix(key, labelPrefix); ok && value == labelValue {
			infraIDs = append(infraIDs, infraID)
		}
	}
	return infraIDs
}
