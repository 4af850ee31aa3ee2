package install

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
	"github.com/installer/installer/pkg/install/internal/gather"
	"github.com/installer/installer/pkg/install/internal/watch"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/pki"
)

const gatherTimeout = 5 * time.Minute

// GatherOptions name machines to reach by SSH. With none, SSH is not used.
type GatherOptions struct {
	Bootstrap     string
	Masters, Keys []string
}

// GatherBootstrap writes a bundle of the bootstrap machine's and the masters' logs. It needs no API, and takes no lock.
func (i *Installer) GatherBootstrap(ctx context.Context, o GatherOptions) error {
	if err := i.checkInstallDir(); err != nil {
		return err
	}
	if o.Bootstrap == "" && o.Masters == nil && o.Keys != nil {
		return errors.New("--key is for SSH, which needs --bootstrap or --master")
	}
	ctx, cancel := i.limit(ctx, gatherTimeout)
	defer cancel()
	failed, err := i.bundleBootstrap(ctx, o)
	i.log.Warn(failed)
	return err
}

// GatherCluster writes a bundle of what the API can tell. It takes no lock.
func (i *Installer) GatherCluster(ctx context.Context) error {
	kubeconfig, err := i.kubeconfig()
	if err != nil {
		return err
	}
	config, err := watch.Config(kubeconfig)
	if err != nil {
		return err
	}
	ctx, cancel := i.limit(ctx, gatherTimeout)
	defer cancel()
	_, err = i.bundle(func(b *gather.Bundle) error {
		if err := b.ThroughAPI(ctx, config); err != nil {
			return fmt.Errorf("%w\nWithout an API, use `gather bootstrap`", err)
		}
		return nil
	})
	return err
}

// investigate follows a failed bootstrap with a bundle, and adds the units that are failing to the error.
func (i *Installer) investigate(ctx context.Context, cause error) error {
	if ExitCode(cause) != int(exitBootstrap) || ctx.Err() != nil {
		return cause
	}
	ctx, cancel := context.WithTimeout(ctx, gatherTimeout)
	defer cancel()
	failed, err := i.gatherBootstrap(ctx, GatherOptions{})
	if err != nil {
		i.log.Warnf("No logs were gathered: %v", err)
	}
	return fmt.Errorf("%w\n%s", cause, failed)
}

func (i *Installer) bundleBootstrap(ctx context.Context, o GatherOptions) (string, error) {
	return i.bundle(func(b *gather.Bundle) error {
		if o.Bootstrap != "" || o.Masters != nil {
			return b.OverSSH(ctx, gather.SSH{Bootstrap: o.Bootstrap, Masters: o.Masters, Keys: o.Keys, AgentSocket: i.options.Getenv("SSH_AUTH_SOCK")})
		}
		address, reader, err := i.journalAccess()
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
func (i *Installer) journalAccess() (string, *tls.Config, error) {
	store, err := asset.Read(i.dir)
	if err != nil {
		return "", nil, err
	}
	if !store.Has(metadataID) {
		return "", nil, fmt.Errorf("%s has no state of a cluster, which holds the key", i.dir.Path)
	}
	keys, err := asset.Recall[pki.Keys](store, keysID)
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

	known, err := i.addresses()
	if err != nil {
		return "", nil, err
	}
	config, err := watch.Config(store.LastUsed(authID, kubeconfigFile))
	if err != nil {
		return "", nil, err
	}
	server, err := url.Parse(config.Host)
	if err != nil {
		return "", nil, err
	}
	return cmp.Or(known.Bootstrap, known.Endpoint, server.Hostname()), reader, nil
}

// bundle writes log-bundle-<time>.tar.gz unless collect fails, and returns the last lines of the units that are failing.
func (i *Installer) bundle(collect func(*gather.Bundle) error) (string, error) {
	folder := "log-bundle-" + time.Now().Format("20060102150405")
	name := folder + ".tar.gz"
	for n := 2; i.dir.Has(name); n++ {
		// With a hyphen, the later bundle would sort first.
		name = fmt.Sprintf("%s_%d.tar.gz", folder, n)
	}
	file, err := renameio.NewPendingFile(i.dir.Join(name), renameio.WithTempDir(i.dir.Path), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return "", err
	}
	defer file.Cleanup()
	i.log.Info("Gathering logs...")
	b := gather.NewBundle(file, folder, i.secrets())
	if err := collect(b); err != nil {
		return "", err
	}
	if i.dir.Has(logFile) {
		b.AddFile("installer.log", i.dir.Join(logFile))
	}
	if err := b.Close(); err != nil {
		return "", err
	}
	if err := file.CloseAtomicallyReplace(); err != nil {
		return "", err
	}
	if missed := b.Missed(); len(missed) > 0 {
		i.log.Warnf("Could not gather %s", summarize(missed))
	}
	i.log.Infof("Logs are in %s", i.dir.Join(name))
	return b.Failed(), i.dir.Give(name)
}

// secrets lists all that the directory knows of, as far as it can be read: a bundle also masks secrets by their shapes.
func (i *Installer) secrets() []string {
	password, _ := os.ReadFile(i.dir.Join(passwordFile))
	_, secret, _ := strings.Cut(string(password), ".")
	all := []string{secret}
	store, err := asset.Read(i.dir)
	if err != nil {
		return all
	}
	roles, _ := asset.Recall[tokens](store, tokensID)
	all = slices.AppendSeq(all, maps.Values(roles))
	// Line by line, since a unit's last lines may begin in the middle of a key.
	keys, _ := asset.Recall[pki.Keys](store, keysID)
	private := keys.ServiceAccount
	for _, authority := range keys.Authorities {
		private = slices.Concat(private, authority.Key)
	}
	all = append(all, base64.StdEncoding.EncodeToString(keys.Encryption))
	all = append(all, slices.DeleteFunc(strings.Split(string(private), "\n"), func(line string) bool { return strings.HasPrefix(line, "-") })...)
	text, _ := asset.Recall[[]byte](store, configID)
	if config, _, err := installconfig.Parse(text); err == nil {
		all = append(all, config.Secrets()...)
	}
	return all
}
