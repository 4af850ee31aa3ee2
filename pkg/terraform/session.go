package terraform

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/hashicorp/terraform-exec/tfexec"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/release"
)

// session is OpenTofu in a fresh copy of a module, and its running provider.
type session struct {
	tofu     *tfexec.Terraform
	provider *provider
	report   *report
}

func (m Module[V, O]) start(ctx context.Context) (*session, error) {
	tools, err := release.OpenTofu(ctx, m.Log, m.Provider)
	if err != nil {
		return nil, err
	}
	work := filepath.Join(m.Dir, api.WorkFolder, m.State+".module")
	if err := os.RemoveAll(work); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(work, 0o700); err != nil {
		return nil, err
	}
	if err := os.CopyFS(work, m.Files); err != nil {
		return nil, err
	}
	env := environment(m.Env)
	s := &session{report: newReport(m.Log, m.Secrets)}
	if s.tofu, err = newTofu(tools.Program, work, env, ""); err != nil {
		return nil, err
	}
	s.provider, err = startProvider(ctx, tools, env)
	return s, err
}

func (s *session) close() {
	s.provider.stop()
	_ = os.RemoveAll(s.tofu.WorkingDir()) // the next run tries again
}

// environment has the user's credentials and proxy, and none of their settings for Terraform.
func environment(extra map[string]string) map[string]string {
	env := map[string]string{}
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		switch family, _, _ := strings.Cut(name, "_"); family {
		case "TF", "TOFU", "TERRAFORM", "OTEL":
		default:
			env[name] = value
		}
	}
	maps.Copy(env, extra)
	env["CHECKPOINT_DISABLE"] = "1"
	return env
}

// newTofu returns an OpenTofu that reads no CLI config but ours, which has no registry among its ways to install a provider.
func newTofu(program, work string, env map[string]string, installation string) (*tfexec.Terraform, error) {
	config := filepath.Join(work, "cli.tfrc")
	if err := os.WriteFile(config, []byte("provider_installation {\n"+installation+"\n}\n"), 0o600); err != nil {
		return nil, err
	}
	tofu, err := tfexec.NewTerraform(work, program)
	if err != nil {
		return nil, err
	}
	env = maps.Clone(env)
	env["TF_CLI_CONFIG_FILE"] = config
	return tofu, tofu.SetEnv(env)
}
