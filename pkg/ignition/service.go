package ignition

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/pki"
)

// ServiceMachine is a machine that runs a cluster's gateway and nothing else.
type ServiceMachine struct {
	Gateway api.GatewayConfig
	// Reader is the certificate of api.GatewayUser, and APICA that of the API's authority. A gateway that follows DNS has neither.
	Reader pki.Pair
	APICA  []byte
	// Release need only lead to cluster-agent.
	Release     api.StagedRelease
	AgentSHA256 string
	SSHKeys     []string
}

// Service renders a service machine's whole config, which is small enough for user data.
func Service(s ServiceMachine) ([]byte, error) {
	b := &builder{config: emptyConfig()}
	stagedAgent(b, s.Release)
	fetchAgent(b, s.AgentSHA256)
	upkeep(b, s.SSHKeys)

	jsonFile(b, api.GatewayConfigFile, s.Gateway)
	if !s.Gateway.FollowDNS.IsValid() {
		b.file(api.GatewayPairFile, secret, s.Reader.PEM())
		b.file(pki.APIServing.CertFile(api.PKIDir), public, s.APICA)
	}
	if resolve := curlResolve(s.Release.AgentURL, s.Gateway.KnownHosts); resolve != nil {
		b.file(api.ConfigDir+"/fetch-agent.resolve", public, resolve)
	}
	b.units("cluster-gateway.service")
	return b.encode()
}

// curlResolve is a config that tells curl the known addresses of a URL's host.
func curlResolve(address string, hosts []api.KnownHost) []byte {
	parsed, err := url.Parse(address)
	i := slices.IndexFunc(hosts, func(h api.KnownHost) bool { return err == nil && h.Name == parsed.Hostname() })
	if i < 0 {
		return nil
	}
	port := "443"
	if parsed.Scheme == "http" {
		port = "80"
	}
	var addresses []string
	for _, a := range hosts[i].Addresses {
		addresses = append(addresses, a.String())
	}
	return fmt.Appendf(nil, "resolve = %q\n", parsed.Hostname()+":"+cmp.Or(parsed.Port(), port)+":"+strings.Join(addresses, ","))
}
