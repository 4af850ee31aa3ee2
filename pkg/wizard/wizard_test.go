package wizard_test

import (
	"context"
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/term"

	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/wizard"
)

const (
	firstKey  = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIGt6oMHjie+mZvJn29/YDSMW9tpypdvk/RFp3SZKpIaS a@example.com"
	secondKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAu63a1U4lETU0AgKkfLwTDttpUB3SI2BNoDyrkv7tR3 b@example.com"
)

// plain is a platform with no questions, and regional one with some.
type (
	plain struct {
		platform.Platform
		name string
	}
	regional struct{ plain }
)

func (p plain) Name() string { return p.name }

func (regional) Interview(ctx context.Context, ask platform.Prompter) (platform.Answers, error) {
	region, err := ask.Select(ctx, platform.Question{Message: "Region", Default: "us-east-1"}, []string{"eu-west-1", "us-east-1"})
	return platform.Answers{Platform: installconfig.Platform{AWS: &installconfig.AWS{Region: region}}, BaseDomain: "example.org"}, err
}

func offer(names ...string) []platform.Platform {
	var platforms []platform.Platform
	for _, name := range names {
		if name == "aws" {
			platforms = append(platforms, regional{plain{name: name}})
		} else {
			platforms = append(platforms, plain{name: name})
		}
	}
	return platforms
}

func TestPlatformAsksItsOwnQuestions(t *testing.T) {
	u := start(t.Context(), t, "", "aws")
	u.choose("us-east-1", enter)
	u.answer("Cluster Name", "demo"+enter)
	u.answer("Pull Secret", enter)

	config := u.config()
	assert.Equal(t, "us-east-1", config.Platform.AWS.Region)
	assert.Equal(t, "demo.example.org", config.ClusterDomain())
}

func homeWithKeys(t *testing.T) string {
	t.Helper()
	home := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(home, ".ssh"), 0o700))
	for name, text := range map[string]string{"a.pub": firstKey, "b.pub": secondKey, "broken.pub": "not a key", "authorized_keys": firstKey} {
		require.NoError(t, os.WriteFile(filepath.Join(home, ".ssh", name), []byte(text+"\n"), 0o600))
	}
	return home
}

func (u *user) config() *installconfig.Config {
	u.t.Helper()
	yaml, err := u.finish()
	require.NoError(u.t, err)
	config, _, err := installconfig.Parse(yaml)
	require.NoError(u.t, err)
	return config
}

func TestChoices(t *testing.T) {
	for name, c := range map[string]struct{ keyKeys, platformKeys, key, platform string }{
		"the defaults":       {enter, enter, firstKey, "local"},
		"the second of each": {arrowDown + enter, arrowDown + enter, secondKey, "none"},
		"no key":             {"<none" + enter, enter, "", "local"},
	} {
		t.Run(name, func(t *testing.T) {
			u := start(t.Context(), t, homeWithKeys(t), "local", "none")
			u.choose("<none>", c.keyKeys)
			u.see("Platform")
			u.choose("none", c.platformKeys)
			u.answer("Base Domain", "example.com"+enter)
			u.answer("Cluster Name", "no"+enter)
			u.answer("Pull Secret", enter)

			config := u.config()
			assert.Equal(t, c.key, config.SSHKey)
			assert.Equal(t, c.platform, config.Platform.Name())
			assert.Equal(t, "no.example.com", config.ClusterDomain())
			assert.Empty(t, config.PullSecret)
			assert.NotRegexp(t, "broken.pub|authorized_keys", u.everythingShown())
		})
	}
}

func TestBadAnswersAreAskedAgain(t *testing.T) {
	u := start(t.Context(), t, t.TempDir(), "local")
	u.answer("Base Domain", enter)
	u.answer("baseDomain: is required", "Example.com"+enter)
	u.answer(`write "example.com"`, "example.com"+enter)
	u.answer("Cluster Name", "my_cluster"+enter)
	u.answer("is not a DNS name", "demo"+enter)
	u.answer("Pull Secret", `{"auths":hunter2`+enter)
	u.answer("is not valid JSON", enter)

	assert.Equal(t, "demo.example.com", u.config().ClusterDomain())
	assert.NotRegexp(t, "hunter2|SSH|Platform", u.everythingShown())
}

func TestQuestionMarkGivesHelp(t *testing.T) {
	u := start(t.Context(), t, "", "local", "none")
	u.choose("none", "?")
	u.choose("Where the machines run", enter)
	u.answer("Base Domain", "?"+enter)
	u.answer("The DNS domain under which", "example.com"+enter)
	u.answer("Cluster Name", "demo"+enter)
	u.answer("Pull Secret", "?"+enter)
	u.answer("press Enter to skip", enter)

	assert.Equal(t, "demo.example.com", u.config().ClusterDomain())
}

func TestPastedSecretIsTakenWholeAndMasked(t *testing.T) {
	// Longer than the 4096 bytes that a terminal allows in a line.
	auth := base64.StdEncoding.EncodeToString([]byte("user:" + strings.Repeat("password", 400)))
	secret := `{"auths":{"registry.example.com":{"auth":"` + auth + `"}}}`

	u := start(t.Context(), t, "", "local")
	u.answer("Base Domain", "example.com"+enter)
	u.answer("Cluster Name", "demo"+enter)
	u.answer("Pull Secret", secret+enter)

	assert.Equal(t, secret, u.config().PullSecret)
	assert.NotContains(t, u.everythingShown(), auth[:12])
}

func TestStoppingRestoresTheTerminal(t *testing.T) {
	for name, stop := range map[string]func(*user, context.CancelFunc){
		"Ctrl-C":            func(u *user, _ context.CancelFunc) { u.press(ctrlC) },
		"cancelled context": func(_ *user, cancel context.CancelFunc) { cancel() },
	} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			u := start(ctx, t, "", "local")
			u.answer("Base Domain", "exam")
			u.see("exam")
			stop(u, cancel)

			yaml, err := u.finish()
			require.ErrorIs(t, err, context.Canceled)
			assert.Nil(t, yaml)
			state, err := term.GetState(int(u.tty.Fd()))
			require.NoError(t, err)
			assert.Equal(t, u.initialState, state)
		})
	}
}

func TestNeedsATerminal(t *testing.T) {
	null, err := os.Open(os.DevNull)
	require.NoError(t, err)
	t.Cleanup(func() { _ = null.Close() })

	_, err = wizard.Run(t.Context(), wizard.Options{Terminal: wizard.Terminal{In: null, Out: null}, Platforms: offer("local")})
	assert.ErrorContains(t, err, "needs a terminal")
}
