// Package moto starts moto, a mock of AWS's APIs, for one test.
package moto

import (
	_ "embed"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
)

const (
	// AccountID is the account that moto gives every caller.
	AccountID = "123456789012"
	// Region is where Config points.
	Region = "us-east-1"
)

//go:embed server.py
var script string

// Endpoint is the URL of moto, or of a proxy in front of it.
type Endpoint string

// Start runs an empty moto until the test ends. It listens on host, an address of the
// test's own network namespace. Settings are moto's environment variables.
func Start(t testing.TB, host string, settings ...string) Endpoint {
	t.Helper()
	require.NotEmpty(t, os.Getenv("OPENSHIFT_INSTALL_TEST_ISOLATED"), "moto runs only under test/isolate.sh")
	program, err := filepath.EvalSymlinks("../../bin/tools/moto_server")
	require.NoError(t, err, "`hack/setup.sh aws` installs moto")
	address := freeAddress(t, host)

	server := exec.Command(filepath.Join(filepath.Dir(program), "python"), "-c", script, "--host", host, "--port", strconv.Itoa(address.Port))
	// Without moto's stock of images, which come with a thousand snapshots, it starts and lists faster.
	server.Env = append(append(os.Environ(), "MOTO_EC2_LOAD_DEFAULT_AMIS=false"), settings...)
	require.NoError(t, server.Start())
	t.Cleanup(func() {
		_ = server.Process.Kill()
		_ = server.Wait()
	})
	harness.Eventually(t, func(t *assert.CollectT) {
		connection, err := net.DialTCP("tcp", nil, address)
		require.NoError(t, err)
		connection.Close()
	})
	e := Endpoint("http://" + address.String())
	e.nameS3Control(t)
	return e
}

// s3Control is the endpoint by name: the Terraform provider puts the account's ID in front of it.
func (e Endpoint) s3Control() (address, name, port string) {
	address, port, _ = net.SplitHostPort(strings.TrimPrefix(string(e), "http://"))
	return address, address + ".test", port
}

// nameS3Control writes to the hosts file that test/isolate.sh mounted.
func (e Endpoint) nameS3Control(t testing.TB) {
	address, name, _ := e.s3Control()
	harness.Shell(`echo "$1 $2" >>/etc/hosts`, address, AccountID+"."+name).OK(t)
}

func freeAddress(t testing.TB, host string) *net.TCPAddr {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(host)})
	require.NoError(t, err)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr)
}

// Config is for the test's own SDK clients.
func (e Endpoint) Config() aws.Config {
	return aws.Config{
		Region:       Region,
		BaseEndpoint: aws.String(string(e)),
		Credentials:  credentials.NewStaticCredentialsProvider("dummy", "dummy", ""),
	}
}

// Env sends all that the installer and OpenTofu ask of AWS to the endpoint.
func (e Endpoint) Env() []string {
	_, name, port := e.s3Control()
	return []string{
		"AWS_ENDPOINT_URL=" + string(e),
		// The client with which the SDK assumes a role does not heed the general one.
		"AWS_ENDPOINT_URL_STS=" + string(e),
		fmt.Sprintf("AWS_ENDPOINT_URL_S3_CONTROL=http://%s:%s", name, port),
		"AWS_CONFIG_FILE=" + os.DevNull,
		"AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
	}
}
