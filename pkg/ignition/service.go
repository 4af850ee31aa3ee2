package ignition

import (
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/pki"
)

// ServiceMachine is a machine that runs a cluster's gateway and nothing else.
type ServiceMachine struct {
	Gateway api.GatewayConfig
	// Reader is the certificate of api.GatewayUser, and APICA that of the API's authority.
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
	b.file(api.GatewayPairFile, secret, s.Reader.PEM())
	b.file(pki.APIServing.CertFile(api.PKIDir), public, s.APICA)
	b.units("cluster-gateway.service")
	return b.encode()
}
