package gather

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"github.com/installer/installer/internal/input"
	"github.com/installer/installer/internal/nodeapi"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/agents"
	"github.com/installer/installer/pkg/install/internal/command"
	"github.com/installer/installer/pkg/install/internal/graph"
	"github.com/installer/installer/pkg/install/internal/output"
	"github.com/installer/installer/pkg/install/internal/watch"
	"github.com/installer/installer/pkg/install/internal/workdir"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/pki"
)

const Timeout = 5 * time.Minute

// Options name machines to reach by SSH. With none, SSH is not used.
type Options struct {
	Bootstrap     string
	Masters, Keys []string
}

// Bootstrap writes a bundle of the bootstrap machine's and the masters' logs. It needs no API, and takes no lock.
func Bootstrap(ctx context.Context, env *command.Env, o Options) error {
	if err := env.CheckInstallDir(); err != nil {
		return err
	}
	if o.Bootstrap == "" && o.Masters == nil && o.Keys != nil {
		return errors.New("--key is for SSH, which needs --bootstrap or --master")
	}
	ctx, cancel := env.Limit(ctx, Timeout)
	defer cancel()
	failed, err := BundleBootstrap(ctx, env, o)
	env.Log.Warn(failed)
	return err
}

// Cluster writes a bundle of what the API and the nodes can tell. Either is enough. It takes no lock.
func Cluster(ctx context.Context, env *command.Env) error {
	kubeconfig, err := workdir.Kubeconfig(env)
	if err != nil {
		return err
	}
	config, err := watch.Config(kubeconfig)
	if err != nil {
		return err
	}
	ctx, cancel := env.Limit(ctx, Timeout)
	defer cancel()
	failed, err := writeBundle(env, func(b *Bundle) error {
		masters, apiErr := b.ThroughAPI(ctx, config)
		nodesErr := fromNodes(ctx, env, b, masters)
		if apiErr != nil && nodesErr != nil && fromBootstrap(ctx, env, b) != nil {
			return fmt.Errorf("the API does not answer: %w\nNor do the nodes: %w\n%s", apiErr, nodesErr, useSSH)
		}
		if apiErr != nil {
			b.miss("the API's objects", apiErr)
		}
		// A cluster that has no node API lacks nothing that it could give.
		if errors.Is(nodesErr, nodeapi.ErrUnreachable) {
			b.miss("the nodes' own reports", nodesErr)
		}
		return nil
	})
	if failed != "" {
		env.Log.Warn(failed)
	}
	return err
}

const useSSH = "If the machines are stopped, `create cluster` starts them. Otherwise use SSH: `gather bootstrap --bootstrap ADDRESS` or `gather bootstrap --master ADDRESS`"

// BundleBootstrap writes the bundle of Bootstrap, and returns the last lines of the units that are failing.
func BundleBootstrap(ctx context.Context, env *command.Env, o Options) (string, error) {
	return writeBundle(env, func(b *Bundle) error {
		if o.Bootstrap != "" || o.Masters != nil {
			return b.OverSSH(ctx, SSH{Bootstrap: o.Bootstrap, Masters: o.Masters, Keys: o.Keys, AgentSocket: env.Getenv("SSH_AUTH_SOCK")})
		}
		err := fromBootstrap(ctx, env, b)
		if err == nil {
			return nil
		}
		if fromNodes(ctx, env, b, nil) != nil {
			return fmt.Errorf("the bootstrap machine gives no journal, nor does a master: %w\n%s", err, useSSH)
		}
		env.Log.Info("The bootstrap machine is gone, so these are the nodes' logs. For the API's objects as well, use `gather cluster`")
		return nil
	})
}

func fromNodes(ctx context.Context, env *command.Env, b *Bundle, masters []netip.Addr) error {
	client, err := agents.Connect(env, masters)
	if err != nil {
		return err
	}
	return b.ThroughNodeAPI(ctx, client)
}

func fromBootstrap(ctx context.Context, env *command.Env, b *Bundle) error {
	address, reader, err := journalAccess(env)
	if err != nil {
		return err
	}
	// Once the bootstrap machine is gone a balancer leads to a master, whose journal must not pass for that machine's.
	if client, err := agents.At(env, address); err == nil {
		if _, err := client.Peers(ctx); err == nil {
			return errors.New("a master answers in its place")
		}
	}
	return b.Journals(ctx, address, reader)
}

// Fault asks the bootstrap machine why another cannot join. It is empty if none has said so, or there is no answer.
func Fault(ctx context.Context, env *command.Env) string {
	address, reader, err := journalAccess(env)
	if err != nil {
		return ""
	}
	answer, err := get(ctx, newClient(reader, nil), "https://"+net.JoinHostPort(address, strconv.Itoa(api.JournalPort))+api.FaultPath)
	if err != nil {
		return ""
	}
	defer answer.Close()
	text, _ := io.ReadAll(io.LimitReader(answer, 1<<10))
	return string(text)
}

// journalAccess says where the bootstrap machine is, and makes a certificate to read journals with.
func journalAccess(env *command.Env) (string, *tls.Config, error) {
	store, keys, err := workdir.ReadKeys(env)
	if err != nil {
		return "", nil, err
	}
	pair, err := keys.Authorities[pki.Journal].Issue(pki.JournalReader(), time.Now())
	if err != nil {
		return "", nil, err
	}
	certificate, err := tls.X509KeyPair(pair.Cert, pair.Key)
	if err != nil {
		return "", nil, err
	}
	reader := &tls.Config{Certificates: []tls.Certificate{certificate}, RootCAs: x509.NewCertPool(), ServerName: api.JournalName, MinVersion: tls.VersionTLS13}
	reader.RootCAs.AppendCertsFromPEM(keys.Trusted(pki.Journal))

	known, err := workdir.ReadAddresses(env)
	if err != nil {
		return "", nil, err
	}
	config, err := watch.Config(store.LastUsed(graph.AuthID, graph.KubeconfigFile))
	if err != nil {
		return "", nil, err
	}
	server, err := url.Parse(config.Host)
	if err != nil {
		return "", nil, err
	}
	return cmp.Or(known.Bootstrap, known.Endpoint, server.Hostname()), reader, nil
}

// writeBundle writes log-bundle-<time>.tar.gz unless collect fails, and returns the last lines of the units that are failing.
func writeBundle(env *command.Env, collect func(*Bundle) error) (string, error) {
	folder := "log-bundle-" + time.Now().Format("20060102150405")
	name := folder + ".tar.gz"
	for n := 2; env.Dir.Has(name); n++ {
		// With a hyphen, the later bundle would sort first.
		name = fmt.Sprintf("%s_%d.tar.gz", folder, n)
	}
	file, err := renameio.NewPendingFile(env.Dir.Join(name), renameio.WithTempDir(env.Dir.Path), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return "", err
	}
	defer file.Cleanup()
	env.Log.Info("Gathering logs...")
	b := NewBundle(file, folder, secrets(env))
	if err := collect(b); err != nil {
		return "", err
	}
	if env.Dir.Has(command.LogFile) {
		b.AddFile("installer.log", env.Dir.Join(command.LogFile))
	}
	if err := b.Close(); err != nil {
		return "", err
	}
	if err := file.CloseAtomicallyReplace(); err != nil {
		return "", err
	}
	if missed := b.Missed(); len(missed) > 0 {
		env.Log.Warnf("Could not gather %s", output.Summarize(missed))
	}
	env.Log.Infof("Logs are in %s", env.Dir.Join(name))
	return b.Failed(), env.Dir.Give(name)
}

// secrets lists all that the directory knows of, as far as it can be read: a bundle also masks secrets by their shapes.
func secrets(env *command.Env) []string {
	password, _ := input.ReadFile(env.Dir.Join(graph.PasswordFile), input.MaxFile)
	_, secret, _ := strings.Cut(string(password), ".")
	all := []string{secret}
	store, err := asset.Read(env.Dir)
	if err != nil {
		return all
	}
	roles, _ := asset.Recall[graph.Tokens](store, graph.TokensID)
	all = slices.AppendSeq(all, maps.Values(roles))
	// Line by line, since a unit's last lines may begin in the middle of a key.
	keys, _ := asset.Recall[pki.Keys](store, graph.KeysID)
	private := slices.Concat(keys.ServiceAccount, keys.Standby().ServiceAccount)
	for name, authority := range keys.Authorities {
		private = slices.Concat(private, authority.Key, keys.Standby().Authorities[name].Key)
	}
	for _, key := range keys.EncryptionKeys() {
		all = append(all, base64.StdEncoding.EncodeToString(key.Secret))
	}
	all = append(all, slices.DeleteFunc(strings.Split(string(private), "\n"), func(line string) bool { return strings.HasPrefix(line, "-") })...)
	text, _ := asset.Recall[[]byte](store, graph.ConfigID)
	if config, _, err := installconfig.Parse(text); err == nil {
		all = append(all, config.Secrets()...)
	}
	return all
}
