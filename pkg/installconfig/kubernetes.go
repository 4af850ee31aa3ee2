package installconfig

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/installer/installer/internal/lock"
	"github.com/installer/installer/internal/versions"
	"github.com/installer/installer/pkg/installconfig/internal/schema"
)

// Kubernetes holds settings of the Kubernetes components.
type Kubernetes struct {
	// The minor, such as `1.36`. `openshift-install version` lists those that
	// there are. A new cluster gets the installer's default, and a running one
	// keeps its own. `upgrade cluster` applies a change.
	Version string `json:"version,omitempty"`

	// Whether the masters' taint is `node-role.kubernetes.io/control-plane`,
	// which most charts tolerate, or `node-role.kubernetes.io/master`. The
	// default is master.
	ControlPlaneTaint string `json:"controlPlaneTaint,omitempty" enum:"control-plane,master"`

	// Settings of the API servers.
	APIServer APIServer `json:"apiServer,omitzero"`

	// Feature gates for every component, by name.
	FeatureGates map[string]bool `json:"featureGates,omitempty"`
}

// APIServer holds settings of kube-apiserver.
type APIServer struct {
	// An OpenID Connect provider whose tokens identify users.
	OIDC *OIDC `json:"oidc,omitempty"`

	// API versions to turn on or off, such as `resource.k8s.io/v1beta1`.
	RuntimeConfig map[string]bool `json:"runtimeConfig,omitempty"`

	// Further DNS names and addresses for the serving certificate.
	ExtraSANs []string `json:"extraSANs,omitempty"`

	// Further flags, by name without the dashes. Those that the installer sets
	// are refused.
	ExtraArgs map[string]string `json:"extraArgs,omitempty"`
}

// OIDC is an OpenID Connect provider.
type OIDC struct {
	// The provider's https URL.
	IssuerURL string `json:"issuerURL" schema:"required"`

	// The client that tokens must be issued for.
	ClientID string `json:"clientID" schema:"required"`

	// The claim that holds the user's name. The default is `sub`.
	UsernameClaim string `json:"usernameClaim,omitempty"`

	// The claim that holds the user's groups.
	GroupsClaim string `json:"groupsClaim,omitempty"`

	// PEM certificates of the authority that signed the provider's. The default
	// is the machine's trust store.
	CA string `json:"ca,omitempty"`
}

var (
	featureGate   = regexp.MustCompile(`^[A-Z][A-Za-z0-9]*$`)
	versionNumber = regexp.MustCompile(`^\d+\.\d+(\.\d+)?$`)
	apiVersion    = regexp.MustCompile(`^[a-z0-9.-]+(/[a-z0-9]+)*$`)

	// ownFlags matches the flags of kube-apiserver on which the cluster's trust
	// and wiring rest, and those that have a field of their own.
	ownFlags = regexp.MustCompile(`^(` +
		`advertise-address|authorization-(config|mode)|bind-address|client-ca-file|enable-bootstrap-token-auth|` +
		`encryption-provider-config|etcd-(cafile|certfile|keyfile|servers)|feature-gates|` +
		`kubelet-(certificate-authority|client-certificate|client-key)|oidc-(ca-file|client-id|groups-claim|issuer-url|username-claim)|` +
		`proxy-client-.*|requestheader-.*|runtime-config|secure-port|service-account-(issuer|key-file|signing-key-file)|` +
		`service-cluster-ip-range|tls-(cert-file|private-key-file)|token-auth-file)$`)
)

// completeVersion reduces the version to its minor.
func (k *Kubernetes) completeVersion(r *report) {
	const path = "kubernetes.version"
	written := strings.TrimPrefix(strings.ToLower(k.Version), "v")
	if !versionNumber.MatchString(written) {
		r.errorf(path, "%s is not a Kubernetes minor, such as %s", show(k.Version), lock.Embedded().Default)
		return
	}
	k.Version = versions.MinorOf(written)
	if minor, err := lock.Embedded().Minor(k.Version); err != nil {
		r.errorf(path, "%v", err)
	} else if written != k.Version && written != minor.Kubernetes() {
		r.errorf(path, "this installer has %s as %s, and no other patch; write %[1]s", k.Version, minor.Kubernetes())
	}
}

func (k *Kubernetes) complete(r *report) {
	if k.Version != "" {
		k.completeVersion(r)
	}
	for _, name := range slices.Sorted(maps.Keys(k.FeatureGates)) {
		if !featureGate.MatchString(name) {
			r.errorf(entryPath("kubernetes.featureGates", name), "is not the name of a feature gate, such as InPlacePodVerticalScaling")
		}
	}
	k.APIServer.complete(r, "kubernetes.apiServer")
}

// MasterTaint returns the key of the taint that keeps pods off the masters.
func (k Kubernetes) MasterTaint() string {
	return "node-role.kubernetes.io/" + cmp.Or(k.ControlPlaneTaint, "master")
}

func (c *Config) checkMasterTaint(r *report) {
	for i, taint := range c.ControlPlane.Taints {
		if c.Kubernetes.ControlPlaneTaint == "control-plane" && taint.Key == c.Kubernetes.MasterTaint() {
			r.errorf(schema.Index("controlPlane.taints", i)+".key", "kubernetes.controlPlaneTaint sets this taint; remove it here")
		}
	}
}

func (a *APIServer) complete(r *report, path string) {
	if a.OIDC != nil {
		checkURL(r, path+".oidc.issuerURL", a.OIDC.IssuerURL, "https")
		if strings.ContainsAny(a.OIDC.IssuerURL, "@?") {
			r.errorf(path+".oidc.issuerURL", "must have no user name, password or query")
		}
		if a.OIDC.CA != "" {
			checkCertificates(r, path+".oidc.ca", a.OIDC.CA, false)
			a.OIDC.CA += "\n"
		}
	}
	for _, version := range slices.Sorted(maps.Keys(a.RuntimeConfig)) {
		if !apiVersion.MatchString(version) {
			r.errorf(entryPath(path+".runtimeConfig", version), "is not an API version, such as resource.k8s.io/v1beta1")
		}
	}
	for i, name := range a.ExtraSANs {
		if !isAddress(name) {
			checkDomain(r, schema.Index(path+".extraSANs", i), strings.TrimPrefix(name, "*."))
		}
	}
	for _, flag := range slices.Sorted(maps.Keys(a.ExtraArgs)) {
		switch flagPath := entryPath(path+".extraArgs", flag); {
		case !dnsLabel.MatchString(flag):
			r.errorf(flagPath, "is not a flag's name; write it without the leading dashes, as in event-ttl")
		case flag == "authentication-config" && a.OIDC != nil:
			r.errorf(flagPath, "the API server takes either this or oidc; remove one")
		case ownFlags.MatchString(flag):
			r.errorf(flagPath, "the installer sets this flag; remove it")
		}
	}
}
