package gather

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/installer/installer/data"
)

// SSH says how to log in as core.
type SSH struct {
	// Masters are reached through Bootstrap, if there is one.
	Bootstrap string
	Masters   []string
	// Keys are files, which are tried along with the keys of the agent at AgentSocket.
	Keys        []string
	AgentSocket string
}

// OverSSH needs nothing of ours on the machines. It fails only if it reaches none.
func (b *Bundle) OverSSH(ctx context.Context, s SSH) error {
	signers, done, err := s.signers()
	if err != nil {
		return err
	}
	defer done()
	// No one has seen these machines' host keys, and we send them nothing secret.
	config := &ssh.ClientConfig{User: "core", Auth: []ssh.AuthMethod{ssh.PublicKeys(signers...)}, HostKeyCallback: ssh.InsecureIgnoreHostKey()}
	dial := (&net.Dialer{}).DialContext
	if s.Bootstrap != "" {
		bootstrap, err := login(ctx, dial, s.Bootstrap, config)
		if err != nil {
			return err
		}
		defer bootstrap.Close()
		if err := b.report("bootstrap", script(bootstrap)); err != nil {
			return err
		}
		dial = bootstrap.DialContext
	}
	var errs []error
	for _, address := range s.Masters {
		master, err := login(ctx, dial, address, config)
		if err != nil {
			b.miss(address, err)
		} else {
			err = b.report(address, script(master))
			_ = master.Close() // it was only read
		}
		if err != nil {
			errs = append(errs, err)
		}
	}
	if s.Bootstrap == "" && len(errs) == len(s.Masters) {
		return errors.Join(errs...)
	}
	return nil
}

func (s SSH) signers() (signers []ssh.Signer, done func(), err error) {
	for _, file := range s.Keys {
		text, err := os.ReadFile(file)
		if err != nil {
			return nil, nil, err
		}
		signer, err := ssh.ParsePrivateKey(text)
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w; give a private key with no passphrase, or add it to ssh-agent", file, err)
		}
		signers = append(signers, signer)
	}
	done = func() {}
	if conn, err := net.Dial("unix", s.AgentSocket); err == nil {
		held, _ := agent.NewClient(conn).Signers() // an agent that fails has no keys for us
		signers, done = append(signers, held...), func() { _ = conn.Close() }
	}
	if len(signers) == 0 {
		done()
		return nil, nil, errors.New("there is no SSH key: give --key, or add one to ssh-agent")
	}
	return signers, done, nil
}

func login(ctx context.Context, dial func(context.Context, string, string) (net.Conn, error), address string, config *ssh.ClientConfig) (*ssh.Client, error) {
	if _, _, err := net.SplitHostPort(address); err != nil {
		address = net.JoinHostPort(address, "22")
	}
	dialing, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	conn, err := dial(dialing, "tcp", address)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	defer time.AfterFunc(3*dialTimeout, func() { _ = conn.Close() }).Stop()
	secured, channels, requests, err := ssh.NewClientConn(conn, address, config)
	if err != nil {
		return nil, fmt.Errorf("core@%s: %w", address, err)
	}
	return ssh.NewClient(secured, channels, requests), nil
}

// script runs our own copy of the report, so a machine on which Ignition wrote nothing can answer too.
func script(client *ssh.Client) func(part string) (io.ReadCloser, error) {
	return func(part string) (io.ReadCloser, error) {
		text, err := data.FS.ReadFile("node/report.sh")
		if err != nil {
			return nil, err
		}
		session, err := client.NewSession()
		if err != nil {
			return nil, err
		}
		output, input := io.Pipe()
		session.Stdin, session.Stdout = bytes.NewReader(text), input
		go func() {
			defer session.Close()
			input.CloseWithError(session.Run("sudo sh -s " + part))
		}()
		return output, nil
	}
}
