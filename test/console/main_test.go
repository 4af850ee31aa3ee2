//go:build e2e

// Package console tries the add-on monitoring and `openshift-install console` on a real cluster, with Chromium.
package console

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// site is a running console.
type site struct {
	address string
	process *os.Process
}

func startConsole(t testing.TB, d *harness.Dir) site {
	cmd := d.Command("console")
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		require.NoError(t, cmd.Process.Signal(os.Interrupt))
		require.NoError(t, cmd.Wait(), "Ctrl-C is how a console ends")
	})
	address, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err)
	return site{strings.TrimSpace(address), cmd.Process}
}

func send(t require.TestingT, request *http.Request) (int, string) {
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, string(body)
}

func (s site) request(t require.TestingT, method, path string) *http.Request {
	request, err := http.NewRequest(method, s.address+path, nil)
	require.NoError(t, err)
	return request
}

func (s site) get(t require.TestingT, path string) string {
	code, body := send(t, s.request(t, http.MethodGet, path))
	require.Equal(t, http.StatusOK, code, body)
	return body
}

type sample struct {
	Labels map[string]string `json:"metric"`
	Value  [2]any            `json:"value"`
}

// query asks Prometheus through the console.
func (s site) query(t require.TestingT, expression string) []sample {
	var reply struct{ Data struct{ Result []sample } }
	require.NoError(t, json.Unmarshal([]byte(s.get(t, "prometheus/api/v1/query?query="+url.QueryEscape(expression))), &reply))
	return reply.Data.Result
}
