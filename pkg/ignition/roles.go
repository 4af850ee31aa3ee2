package ignition

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/coreos/ignition/v2/config/util"
	"github.com/coreos/ignition/v2/config/v3_3/types"

	"github.com/installer/installer/internal/addon"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/pki"
)

// role renders what the config server gives to a machine of the pool.
func role(c Cluster, pool Pool) ([]byte, error) {
	b := machine(c, pool, configServerURL(c.Config.ClusterDomain())+"/release")
	kubeletSettings(b, c, pool)
	node(b, c)
	if pool.Name == api.MasterPool {
		controlPlane(b, c, pool.Replicas)
	} else {
		certificates(b, c, pki.APIClients)
	}
	nodeAPI(b, c, pool)
	retiring(b, c.Keys)
	b.merge(pool.Snippets, c.Site)
	return b.encode()
}

// nodeAPI lets installers change the node. The keys of an earlier release have no authority for it.
func nodeAPI(b *builder, c Cluster, pool Pool) {
	b.units("cluster-recover.service")
	if _, ok := c.Keys.Authorities[pki.NodeAPI]; ok && pool.Name == api.MasterPool {
		authorities(b, c, pki.NodeAPI)
	} else if ok {
		certificates(b, c, pki.NodeAPI)
	}
}

// machine starts a config with what every machine needs, the bootstrap machine too.
func machine(c Cluster, pool Pool, releaseURL string) *builder {
	agent, hasAgent := c.Release.Component(api.AgentComponent)
	pause, hasPause := c.Release.Component("pause")
	b := &builder{config: emptyConfig(), view: view{
		Bootstrap:  pool.Name == api.BootstrapPool,
		Pool:       pool.Name,
		Afterburn:  pool.Name != api.BootstrapPool && c.Site.Instance != api.Instance{},
		Domain:     c.Config.ClusterDomain(),
		Network:    c.Config.Network(c.Site),
		HostPrefix: c.Config.Networking.ClusterNetwork[0].HostPrefix,
		PauseImage: pause.Image,
		Release:    c.Release,
		AgentURL:   strings.TrimSuffix(releaseURL, "/") + "/" + agent.File,
		Token:      pool.Token,
		SELinux:    c.Config.OperatingSystem.SELinuxConfinement,
	}}
	b.view.Reserve = !b.view.Bootstrap && c.Config.OperatingSystem.Reserves(slices.Collect(maps.Keys(kubeletFields(b, pool))))
	if !b.view.Bootstrap {
		// During an upgrade a master has two agents.
		b.view.AgentURL += "?sha256=" + agent.SHA256
	}
	if !hasAgent || !hasPause {
		b.err = errors.New("the release lacks cluster-agent or the pause image")
	}

	settings := api.AgentConfig{
		Pool:             pool.Name,
		Token:            pool.Token,
		Domain:           b.view.Domain,
		Network:          b.view.Network,
		Release:          c.Release,
		ReleaseURL:       strings.TrimSuffix(releaseURL, "/"),
		Instance:         c.Site.Instance,
		Addons:           addon.On(c.Config.Platform.Name(), c.Config.Addons),
		Mirrors:          mirrors(c.Config),
		ServiceAddresses: c.Config.ServiceAddresses(c.Site),
		Reserve:          b.view.Reserve,
		Passthrough:      c.Site.Passthrough,
	}
	if pool.Name == api.MasterPool {
		b.view.BehindBalancer = c.Site.Passthrough
		// Workers have no use for them, and would restart their agents whenever they changed.
		settings.ExtraSANs, settings.MasterTaint = c.Config.Kubernetes.APIServer.ExtraSANs, c.Config.Kubernetes.MasterTaint()
		// Some clients, such as Kubernetes' own test suite, drop the kubeconfig's tls-server-name.
		if c.Site.APIAddress.IsValid() {
			settings.ExtraSANs = append(slices.Clip(settings.ExtraSANs), c.Site.APIAddress.String())
		}
	} else if !b.view.Bootstrap {
		// Nor does a new control plane concern them.
		settings.Release.Components = c.Release.For(api.ForNodes)
	}
	jsonFile(b, api.AgentConfigFile, settings)
	fetchAgent(b, agent.SHA256)
	// A stub brings its own, over which a file of this config would win.
	if !b.view.Bootstrap || !c.Site.StagesRelease {
		b.configFile("fetch-agent.curl", secret)
	}
	b.units("cluster-agent.service")
	certificates(b, c, pki.Root, pki.APIServing, pki.Journal)
	b.file(api.JournalPairFile, secret, c.Journal.PEM())
	b.configFile("report.sh", public)
	b.units("cluster-journal.socket", "cluster-journal.service")
	egress(b, c)
	upkeep(b, c.Config.SSHKeys())
	if c.Config.OperatingSystem.Updates == "Disabled" {
		// Not by masking update-engine, which also marks a boot as good.
		b.file("/etc/flatcar/update.conf", public, []byte("SERVER=disabled\n"))
	}
	if strings.HasSuffix(b.view.Domain, ".local") {
		b.configFile("route-domain.sh", public)
		b.units("cluster-resolver.service")
	}
	return b
}

// fetchAgent adds the unit that fetches cluster-agent from where fetch-agent.curl says.
func fetchAgent(b *builder, sha256 string) {
	b.file(api.ConfigDir+"/cluster-agent.sha256", public, []byte(sha256+"  "+api.AgentComponent+"\n"))
	b.programFolder(api.BinDir)
	b.configFile("fetch-agent.sh", public)
	b.units("cluster-agent-fetch.service")
}

// upkeep leaves the care of a machine to its owner, who can log in and decides when it reboots.
func upkeep(b *builder, keys []string) {
	// Flatcar and Fedora CoreOS reboot to update whenever they like, which can cost quorum.
	for _, updater := range []string{"locksmithd.service", "zincati.service"} {
		b.unit(types.Unit{Name: updater, Mask: util.BoolToPtr(true)})
	}
	if len(keys) > 0 {
		core := types.PasswdUser{Name: "core"}
		for _, key := range slices.Compact(slices.Sorted(slices.Values(keys))) {
			core.SSHAuthorizedKeys = append(core.SSHAuthorizedKeys, types.SSHAuthorizedKey(key))
		}
		b.config.Passwd.Users = []types.PasswdUser{core}
	}
}

// node adds what runs pods.
func node(b *builder, c Cluster) {
	b.programFolder(api.CNIDir)
	b.configFile("containerd.toml", public)
	b.configFile("keep-sandboxes.sh", public)
	b.unit(types.Unit{
		Name:    "containerd.service",
		Enabled: util.BoolToPtr(true),
		Dropins: []types.Dropin{{Name: "50-cluster.conf", Contents: util.StrToPtr(string(b.render("systemd/containerd.conf")))}},
	})

	// crictl looks beside itself, which leaves /etc/crictl.yaml to the user.
	b.file(api.BinDir+"/crictl.yaml", public, []byte("runtime-endpoint: unix:///run/containerd/containerd.sock\n"))
	b.configFile("restart-container.sh", 0o755)
	b.units("cluster-restart.service")

	b.configFile("kubelet.yaml", public)
	b.kubeconfig("kubelet", "/var/lib/kubelet/pki/kubelet-client-current.pem")
	b.units("cluster-balancer.service", "kubelet.service", "kube-proxy.service")
	if b.view.Network.BuiltIn {
		b.units("cluster-policy.service")
	}
	b.file(api.SSHKeysFile, public, []byte(strings.Join(c.Config.Access().SSHKeys, "\n")))
	registries(b, c.Config, c.Site)

	b.file("/etc/modules-load.d/cluster.conf", public, b.render("node/modules.conf"))
	b.file("/etc/systemd/network/10-cluster.network", public, b.render("node/pods.network"))
	b.file("/etc/systemd/network/10-cluster.link", public, b.render("node/pods.link"))
	b.file("/etc/NetworkManager/conf.d/10-cluster.conf", public, b.render("node/network-manager.conf"))
}

const (
	// ownBalancerDelay is how long our gateway, HAProxy and kube-proxy take to notice that an API server is leaving.
	ownBalancerDelay = 2 * time.Second
	// drainTime is how long a stopping API server may take over its last requests. It would wait a minute for a `kubectl logs -f`.
	drainTime = 10 * time.Second
)

// controlPlane adds what only masters run, and the keys with which they issue their own certificates.
func controlPlane(b *builder, c Cluster, masters int) {
	b.view.EtcdPort = api.EtcdPort
	if masters > 1 {
		b.view.EtcdPort, b.view.ShutdownDelay = api.BalancedEtcdPort, max(c.BalancerDelay, ownBalancerDelay)
	}
	b.view.StopTimeout = b.view.ShutdownDelay + drainTime
	authorities(b, c, pki.APIClients, pki.KubeletSigner, pki.Aggregator, pki.Etcd)
	signingKeys(b, c, pki.APIServing)
	b.file(api.PKIDir+"/client-cas.crt", public, slices.Concat(c.Keys.Trusted(pki.APIClients), c.Keys.Trusted(pki.KubeletSigner)))
	// The controller manager refuses a file with two certificates.
	b.file(api.PKIDir+"/kubelet-signer-ca-signing.crt", public, c.Keys.Authorities[pki.KubeletSigner].Cert)
	serviceAccountKeys(b, c.Keys)
	if c.Keys.Rotation != 0 {
		b.file(api.RotationFile, public, strconv.AppendInt(nil, c.Keys.Rotation, 10))
	}
	b.file(api.ConfigServerPairFile, secret, c.ConfigServer.PEM())

	authorities(b, c, addon.Signers[pki.Authority](c.Config.Addons)...)
	apiServerSettings(b, c.Config.Kubernetes.APIServer)

	b.view.EncryptionKeys = c.Keys.EncryptionKeys()
	b.configFile("encryption.yaml", secret)
	for _, component := range []string{"kube-controller-manager", "kube-scheduler"} {
		b.kubeconfig(component, api.PKIDir+"/"+component+".pem")
	}
	b.units("etcd.service", "kube-apiserver.service", "kube-controller-manager.service", "kube-scheduler.service")
}

// certificates lets the machine trust the authorities.
func certificates(b *builder, c Cluster, names ...pki.Authority) {
	for _, name := range names {
		b.file(name.CertFile(api.PKIDir), public, c.Keys.Trusted(name))
	}
}

// authorities lets the machine sign as the authorities.
func authorities(b *builder, c Cluster, names ...pki.Authority) {
	certificates(b, c, names...)
	signingKeys(b, c, names...)
}

func signingKeys(b *builder, c Cluster, names ...pki.Authority) {
	for _, name := range names {
		b.file(name.KeyFile(api.PKIDir), secret, c.Keys.Authorities[name].Key)
		if chain := c.Keys.CrossSigned[name]; chain != nil {
			b.file(name.CrossSignedFile(api.PKIDir), public, slices.Concat(chain...))
		}
	}
}
