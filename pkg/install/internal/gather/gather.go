package gather

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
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

// Cluster writes a bundle of what the API can tell. It takes no lock.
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
	_, err = writeBundle(env, func(b *Bundle) error {
		if err := b.ThroughAPI(ctx, config); err != nil {
			return fmt.Errorf("%w\nWithout an API, use `gather bootstrap`", err)
		}
		return nil
	})
	return err
}

func BundleBootstrap(ctx context.Context, env *command.Env, o Options) (string, error) {
	return writeBundle(env, func(b *Bundle) error {
		if o.Bootstrap != "" || o.Masters != nil {
			return b.OverSSH(ctx, SSH{Bootstrap: o.Bootstrap, Masters: o.Masters, Keys: o.Keys, AgentSocket: env.Getenv("SSH_AUTH_SOCK")})
		}
		address, reader, err := journalAccess(env)
		if err == nil {
			err = b.Journals(ctx, address, reader)
		}
		if err != nil {
			return fmt.Errorf("the bootstrap machine gives no journal: %w\n"+
				"If it is gone, use `gather cluster`. If it never got as far as cluster-agent, use SSH: `gather bootstrap --bootstrap ADDRESS`", err)
		}
		return nil
	})
}

// journalAccess says where the bootstrap machine is, and makes a certificate to read journals with.
func journalAccess(env *command.Env) (string, *tls.Config, error) {
	store, err := asset.Read(env.Dir)
	if err != nil {
		return "", nil, err
	}
	if !store.Has(graph.MetadataID) {
		return "", nil, fmt.Errorf("%s has no state of a cluster, which holds the key", env.Dir.Path)
	}
	keys, err := asset.Recall[pki.Keys](store, graph.KeysID)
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
	reader.RootCAs.AppendCertsFromPEM(keys.Authorities[pki.Journal].Cert)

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
	password, _ := os.ReadFile(env.Dir.Join(graph.PasswordFile))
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
	private := keys.ServiceAccount
	for _, authority := range keys.Authorities {
		private = slices.Concat(private, authority.Key)
	}
	all = append(all, base64.StdEncoding.EncodeToString(keys.Encryption))
	all = append(all, slices.DeleteFunc(strings.Split(string(private), "\n"), func(line string) bool { return strings.HasPrefix(line, "-") })...)
	text, _ := asset.Recall[[]byte](store, graph.ConfigID)
	if config, _, err := installconfig.Parse(text); err == nil {
		all = append(all, config.Secrets()...)
	}
	return all
}
