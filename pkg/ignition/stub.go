package ignition

import (
	"github.com/coreos/ignition/v2/config/util"
	"github.com/coreos/ignition/v2/config/v3_3/types"

	"github.com/installer/installer/pkg/api"
)

// Staged says where a platform has put bootstrap.ign and the release.
type Staged struct {
	ConfigURL, ConfigSHA256 string
	api.StagedRelease
}

// Stub renders the bootstrap machine's user data. It is as secret as the URLs and the header in it.
func Stub(s Staged) ([]byte, error) {
	b := &builder{config: emptyConfig()}
	config := types.Resource{Source: &s.ConfigURL, Verification: types.Verification{Hash: util.StrToPtr("sha256-" + s.ConfigSHA256)}}
	if s.Header.Name != "" {
		config.HTTPHeaders = types.HTTPHeaders{{Name: s.Header.Name, Value: &s.Header.Value}}
	}
	b.config.Ignition.Config.Merge = []types.Resource{config}
	if len(s.CA) > 0 {
		b.config.Ignition.Security.TLS.CertificateAuthorities = []types.Resource{{Source: dataURL(s.CA)}}
	}
	stagedAgent(b, s.StagedRelease)
	jsonFile(b, api.StagedReleaseFile, s.StagedRelease)
	return b.encode()
}

// stagedAgent tells fetch-agent.sh where a platform has put cluster-agent.
func stagedAgent(b *builder, s api.StagedRelease) {
	b.view.Bootstrap, b.view.AgentURL, b.view.Staged = true, s.AgentURL, s
	b.configFile("fetch-agent.curl", secret)
	if len(s.CA) > 0 {
		b.file(api.PKIDir+"/staging-ca.crt", public, s.CA)
	}
}
