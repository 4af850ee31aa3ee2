package api

// Metadata is metadata.json: all that destroy needs to find a cluster.
type Metadata struct {
	ClusterName string `json:"clusterName"`
	ClusterID   string `json:"clusterID"`
	InfraID     string `json:"infraID"`

	// At most one platform key is set. Platform none has no key.
	Local *LocalMetadata `json:"local,omitempty"`
}

// LocalMetadata is empty: the infra ID alone finds a local cluster.
type LocalMetadata struct{}
