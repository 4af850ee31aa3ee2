// Package installconfig reads install-config.yaml: its schema, its defaults
// and its rules.
//
// The comments on the fields of Config, and of the types beneath it, are the
// text of `explain`, of the reference and of the JSON schema. They are written
// for the person who edits the file.
package installconfig

import "strings"

// Config describes one cluster.
type Config struct {
	// The version of this schema. v1, v1beta4 and v1beta3 are read alike.
	APIVersion string `json:"apiVersion" schema:"required"`

	// The cluster's identity.
	Metadata Metadata `json:"metadata" schema:"required"`

	// The DNS domain under which the cluster lives, in lower case. The API is
	// `api.<name>.<baseDomain>`.
	BaseDomain string `json:"baseDomain" schema:"required"`

	// Where the machines run. Give exactly one platform. A plain name, as in
	// `platform: local`, stands for that platform with no settings.
	Platform Platform `json:"platform" schema:"required"`

	// The machines that run etcd and the API servers. This pool is called
	// `master`, whatever name it is given.
	ControlPlane Pool `json:"controlPlane"`

	// The pools of workers. The default is one pool, `worker`.
	Compute []Pool `json:"compute"`

	// The address ranges and the pod network. IPv4 only.
	Networking Networking `json:"networking"`

	// Whether the API and applications can be reached from the internet. The
	// default is External; only aws and gcp have Internal.
	Publish string `json:"publish" enum:"External,Internal"`

	// Registry credentials for every kubelet: JSON with `auths`, as in a Docker
	// config.json, in single quotes.
	PullSecret string `json:"pullSecret,omitempty"`

	// Public SSH keys for the machines, one per line.
	SSHKey string `json:"sshKey,omitempty"`

	// The proxy through which machines pull images.
	Proxy *Proxy `json:"proxy,omitempty"`

	// PEM certificates of further authorities for machines to trust.
	AdditionalTrustBundle string `json:"additionalTrustBundle,omitempty"`

	// Machines trust the bundle under either policy.
	AdditionalTrustBundlePolicy string `json:"additionalTrustBundlePolicy,omitempty" enum:"Proxyonly,Always"`

	// Mirrors to pull images from, by tag as well as by digest. The source is
	// tried last.
	ImageDigestSources []ImageSource `json:"imageDigestSources,omitempty"`

	// Settings of the Kubernetes components.
	Kubernetes Kubernetes `json:"kubernetes,omitzero"`

	// Settings of the machines' operating system.
	OperatingSystem OperatingSystem `json:"operatingSystem,omitzero"`

	// Optional components to install. An empty list installs none. The default
	// is `[ingress]`, but none on local and libvirt.
	Addons []string `json:"addons,omitzero"`

	// The addresses that the add-on `loadbalancer` gives to Services, such as
	// `10.0.255.1-10.0.255.50`, or a CIDR. They lie in the machine network, and
	// nothing else may use them. On local and libvirt, leave this out.
	LoadBalancerAddresses string `json:"loadBalancerAddresses,omitempty"`

	// Settings of the add-on `monitoring`.
	Monitoring Monitoring `json:"monitoring,omitzero"`
}

// Metadata names the cluster.
type Metadata struct {
	// The cluster's name: lower-case letters, digits, `-` and `.`.
	Name string `json:"name" schema:"required"`
}

// Proxy is an HTTP proxy and its exceptions.
type Proxy struct {
	// The proxy's URL for HTTP requests.
	HTTPProxy string `json:"httpProxy,omitempty"`

	// The proxy's URL for HTTPS requests.
	HTTPSProxy string `json:"httpsProxy,omitempty"`

	// Domains, addresses and networks to reach directly, separated by commas, or
	// `*` for all. A leading dot matches subdomains.
	NoProxy string `json:"noProxy,omitempty"`
}

// ImageSource is a repository and its mirrors.
type ImageSource struct {
	// The registry or repository that images name, without a tag or digest.
	Source string `json:"source" schema:"required"`

	// The registries or repositories that hold the same images, in the order to
	// try them.
	Mirrors []string `json:"mirrors" schema:"required"`
}

// ClusterDomain returns the domain that holds all of the cluster's DNS names.
func (c *Config) ClusterDomain() string {
	return c.Metadata.Name + "." + c.BaseDomain
}

// SSHKeys returns the lines of SSHKey that are neither blank nor comments.
func (c *Config) SSHKeys() []string {
	var keys []string
	for line := range strings.Lines(c.SSHKey) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			keys = append(keys, line)
		}
	}
	return keys
}
