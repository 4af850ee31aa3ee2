package terraform

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path"
	"strings"

	"github.com/hashicorp/terraform-exec/tfexec"

	"github.com/installer/installer/pkg/release"
)

const (
	protocolVersion = 5
	// magicCookie is the constant by which a provider tells that it was started as a plugin.
	magicCookie = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2"
)

// provider is started by us, and OpenTofu attaches to it. Left to OpenTofu, a program of up to
// a gigabyte would be hashed for every command and started for every phase, and would outlive a killed installer.
type provider struct {
	process *exec.Cmd
	// sockets is a private folder, with a path short enough for a socket.
	sockets string
	option  *tfexec.ReattachOption
}

func startProvider(ctx context.Context, tools release.Tofu, env map[string]string) (*provider, error) {
	sockets, err := os.MkdirTemp("", "provider")
	if err != nil {
		return nil, err
	}
	// It must still answer while an interrupted OpenTofu winds down.
	p := &provider{process: exec.CommandContext(context.WithoutCancel(ctx), tools.Provider), sockets: sockets}
	p.process.Args[0] = providerPrefix + path.Base(tools.Address)
	for name, value := range env {
		p.process.Env = append(p.process.Env, name+"="+value)
	}
	p.process.Env = append(p.process.Env, "TF_PLUGIN_MAGIC_COOKIE="+magicCookie, "TF_LOG_SDK=off",
		fmt.Sprint("PLUGIN_PROTOCOL_VERSIONS=", protocolVersion), "PLUGIN_UNIX_SOCKET_DIR="+sockets)
	p.process.SysProcAttr = tiedToInstaller()

	socket, err := p.launch()
	if err != nil {
		p.stop()
		return nil, fmt.Errorf("starting the Terraform provider: %w; remove %s, and it is fetched again", err, tools.Provider)
	}
	p.option = tfexec.Reattach(tfexec.ReattachInfo{tools.Address: {
		Protocol: "grpc", ProtocolVersion: protocolVersion, Pid: p.process.Process.Pid,
		Addr: tfexec.ReattachConfigAddr{Network: "unix", String: socket},
		Test: true, // keeps OpenTofu from stopping it between phases
	}})
	return p, nil
}

// launch returns the socket from the provider's greeting, "1|5|unix|<socket>|grpc|".
func (p *provider) launch() (string, error) {
	stdout, err := p.process.StdoutPipe()
	if err != nil {
		return "", err
	}
	if err := p.process.Start(); err != nil {
		return "", err
	}
	greeting, _ := bufio.NewReader(stdout).ReadString('\n')
	fields := strings.Split(greeting, "|")
	if len(fields) < 5 {
		return "", fmt.Errorf("it greeted with %q", greeting)
	}
	return fields[3], nil
}

func (p *provider) stop() {
	if p.process.Process != nil {
		_ = p.process.Process.Kill() // it holds no state
		_ = p.process.Wait()
	}
	_ = os.RemoveAll(p.sockets)
}
