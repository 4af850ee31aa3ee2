package digitalocean

import (
	"archive/tar"
	"context"
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/ignition"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/digitalocean/internal/account"
)

// User data has no room for bootstrap.ign, and Spaces would need keys of its own. So the
// installer logs in to the bootstrap machine, whose host key it has chosen, and sends it an archive.

// bootTime is far more than a droplet takes to let the installer in.
const bootTime = 10 * time.Minute

// sshKey is the same at every run, so that one which resumes can log in too.
func (l *layout) sshKey(purpose string) (ed25519.PrivateKey, ssh.Signer, error) {
	if len(l.Keys.Encryption) == 0 {
		return nil, nil, errors.New("the cluster has no keys")
	}
	seed, err := hkdf.Key(sha256.New, l.Keys.Encryption, nil, "openshift-install bootstrap SSH "+purpose, ed25519.SeedSize)
	if err != nil {
		return nil, nil, err
	}
	key := ed25519.NewKeyFromSeed(seed)
	signer, err := ssh.NewSignerFromKey(key)
	return key, signer, err
}

func (l *layout) splitConfig() ([]byte, []ignition.DeliveredContent, error) {
	config, err := os.ReadFile(platform.IgnitionFile(l.Dir, api.BootstrapPool))
	if err != nil {
		return nil, nil, err
	}
	return ignition.SplitOff(config)
}

// bootstrapConfig has none of the cluster's keys.
func (l *layout) bootstrapConfig() ([]byte, *ignition.Login, error) {
	rest, _, err := l.splitConfig()
	private, host, hostErr := l.sshKey("host")
	_, user, userErr := l.sshKey("user")
	if err := errors.Join(err, hostErr, userErr); err != nil {
		return nil, nil, err
	}
	block, err := ssh.MarshalPrivateKey(private, "")
	if err != nil {
		return nil, nil, err
	}
	return rest, &ignition.Login{
		HostKey: pem.EncodeToMemory(block), HostPublicKey: ssh.MarshalAuthorizedKey(host.PublicKey()), AuthorizedKey: ssh.MarshalAuthorizedKey(user.PublicKey()),
	}, nil
}

func (l *layout) deliver(ctx context.Context, address string) error {
	l.log.Infof("Sending the release to the bootstrap machine at %s...", address)
	client, err := l.logIn(ctx, address)
	if err != nil {
		return err
	}
	defer client.Close()
	defer context.AfterFunc(ctx, func() { _ = client.Close() })()
	if run(client, "sudo test -e "+ignition.DeliveredFile, nil) == nil {
		return nil
	}
	archive, sink := io.Pipe()
	defer archive.Close()
	go func() { sink.CloseWithError(l.writeArchive(sink)) }()
	return run(client, "sudo tar -x -m -f - -C /", archive)
}

func run(client *ssh.Client, command string, input io.Reader) error {
	session, err := client.NewSession()
	if err != nil {
		return err
	}
	defer session.Close()
	session.Stdin = input
	if output, err := session.CombinedOutput(command); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
}

func (l *layout) logIn(ctx context.Context, address string) (client *ssh.Client, last error) {
	_, host, hostErr := l.sshKey("host")
	_, user, userErr := l.sshKey("user")
	if err := errors.Join(hostErr, userErr); err != nil {
		return nil, err
	}
	config := &ssh.ClientConfig{
		User: "core", Auth: []ssh.AuthMethod{ssh.PublicKeys(user)},
		HostKeyCallback: ssh.FixedHostKey(host.PublicKey()), HostKeyAlgorithms: []string{ssh.KeyAlgoED25519},
	}
	ctx, cancel := context.WithTimeout(ctx, bootTime)
	defer cancel()
	err := account.Await(ctx, "a login", func() (bool, error) {
		client, last = dial(ctx, net.JoinHostPort(address, "22"), config)
		return last == nil, nil
	})
	if err != nil {
		return nil, fmt.Errorf("%w; the last try ended with: %w", err, last)
	}
	return client, nil
}

func dial(ctx context.Context, address string, config *ssh.ClientConfig) (*ssh.Client, error) {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	secured, channels, requests, err := ssh.NewClientConn(conn, address, config)
	if err != nil {
		return nil, err
	}
	return ssh.NewClient(secured, channels, requests), nil
}

// writeArchive ends with the file that the machine waits for, so it never starts from half a delivery.
func (l *layout) writeArchive(w io.Writer) error {
	_, files, err := l.splitConfig()
	if err != nil {
		return err
	}
	archive := tar.NewWriter(w)
	for _, f := range files {
		if err := archive.WriteHeader(&tar.Header{Name: f.Path[1:], Mode: f.Mode, Size: int64(len(f.Data))}); err != nil {
			return err
		}
		if _, err := archive.Write(f.Data); err != nil {
			return err
		}
	}
	if err := l.Release.AddTo(archive, api.ReleaseDir[1:]); err != nil {
		return err
	}
	return errors.Join(archive.WriteHeader(&tar.Header{Name: ignition.DeliveredFile[1:], Mode: 0o644}), archive.Close())
}
