package api

// Metadata is metadata.json: all that destroy needs to find a cluster.
type Metadata struct {
	ClusterName string `json:"clusterName"`
	ClusterID   string `json:"clusterID"`
	InfraID     string `json:"infraID"`

	// At most one platform key is set. Platform none has no key.
	Local        *LocalMetadata        `json:"local,omitempty"`
	AWS          *AWSMetadata          `json:"aws,omitempty"`
	OpenStack    *OpenStackMetadata    `json:"openstack,omitempty"`
	Libvirt      *LibvirtMetadata      `json:"libvirt,omitempty"`
	GCP          *GCPMetadata          `json:"gcp,omitempty"`
	DigitalOcean *DigitalOceanMetadata `json:"digitalocean,omitempty"`
}

// AWSMetadata finds a cluster on AWS.
type AWSMetadata struct {
	Region        string `json:"region"`
	ClusterDomain string `json:"clusterDomain,omitempty"`
	// Identifier matches a resource that has all the tags of one of its maps.
	Identifier       []map[string]string  `json:"identifier"`
	ServiceEndpoints []AWSServiceEndpoint `json:"serviceEndpoints,omitempty"`
}

// AWSServiceEndpoint is the address of one AWS service.
type AWSServiceEndpoint struct {
	Name string `json:"name"`
	URL  string `json:"url"`
}

// OpenStackMetadata finds a cluster on OpenStack.
type OpenStackMetadata struct {
	Cloud  string `json:"cloud"`
	Region string `json:"region,omitempty"`
	// Identifier matches a resource that has all of these tags.
	Identifier map[string]string `json:"identifier"`
}

// LibvirtMetadata finds a cluster of virtual machines.
type LibvirtMetadata struct {
	// URI is qemu:///system if it is empty.
	URI string `json:"uri"`
}

// GCPMetadata finds a cluster on Google Cloud. Only ProjectID is required.
type GCPMetadata struct {
	ProjectID        string `json:"projectID"`
	Region           string `json:"region,omitempty"`
	NetworkProjectID string `json:"networkProjectID,omitempty"`
	ClusterDomain    string `json:"clusterDomain,omitempty"`
}

// DigitalOceanMetadata finds a cluster on DigitalOcean. The infra ID alone does too, with a look into every domain.
type DigitalOceanMetadata struct {
	Region        string `json:"region,omitempty"`
	ClusterDomain string `json:"clusterDomain,omitempty"`
}

// LocalMetadata is empty: the infra ID alone finds a local cluster.
type LocalMetadata struct{}
