package aws

import (
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/coreos/ignition/v2/config/v3_3/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/platform"
)

func TestTheStubFitsWithASessionToken(t *testing.T) {
	uploads := platform.Uploads{
		Config: platform.Upload{Name: "bootstrap.ign", SHA256: strings.Repeat("a", 64)},
		Agent:  platform.Upload{Name: "cluster-agent"},
		Bundle: platform.Upload{Name: "release.tar"},
	}
	sign := func(tokenLength int) ([]byte, error) {
		session := credentials.NewStaticCredentialsProvider("dummy", "dummy", strings.Repeat("t", tokenLength))
		return signedStub(t.Context(), s3.New(s3.Options{Region: "eu-west-1", Credentials: session}), "demo-bootstrap", uploads)
	}

	stub, err := sign(2000)
	require.NoError(t, err)
	var config types.Config
	require.NoError(t, json.Unmarshal(stub, &config))
	merged := config.Ignition.Config.Merge[0]
	assert.Equal(t, "sha256-"+uploads.Config.SHA256, *merged.Verification.Hash)
	source, err := url.Parse(*merged.Source)
	require.NoError(t, err)
	assert.Equal(t, "demo-bootstrap.s3.eu-west-1.amazonaws.com/bootstrap.ign", source.Host+source.Path)
	assert.Equal(t, "3600", source.Query().Get("X-Amz-Expires"))
	assert.Equal(t, "host", source.Query().Get("X-Amz-SignedHeaders"), "Ignition sends no other header")

	_, err = sign(8000)
	assert.ErrorContains(t, err, "your session token")
}

func TestUserDataOverTheLimitIsRefused(t *testing.T) {
	cluster := platform.Cluster{Dir: t.TempDir(), Config: parsed(t, "", ""), Metadata: api.Metadata{AWS: &api.AWSMetadata{}}}
	require.NoError(t, os.WriteFile(filepath.Join(cluster.Dir, "master.ign"), make([]byte, maxUserData), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(cluster.Dir, "gpu.ign"), make([]byte, maxUserData+1), 0o600))
	_, err := variablesOf(cluster, layout{Groups: []group{{Pool: "gpu"}}})
	assert.ErrorContains(t, err, "gpu.ign has 16385 bytes")
}
