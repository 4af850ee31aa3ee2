package backupfile

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"filippo.io/age"
	"filippo.io/age/agessh"
	"golang.org/x/crypto/ssh"
)

// Recipients reads public keys of age or SSH. Each value is a key, or a file with one on each line.
func Recipients(values []string) (all []age.Recipient, err error) {
	for _, value := range values {
		text := []byte(value)
		if !strings.HasPrefix(value, "age1") && !strings.Contains(value, " AAAA") {
			if text, err = os.ReadFile(value); err != nil {
				// The value may be a private key, given by mistake.
				return nil, fmt.Errorf("--recipient is no public key, and no file that can be read: %w", errors.Unwrap(err))
			}
		}
		before := len(all)
		for n, line := range strings.Split(strings.TrimPrefix(string(text), "\uFEFF"), "\n") {
			if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
				continue
			}
			recipient, ok := parseRecipient(line)
			if !ok {
				return nil, fmt.Errorf("line %d of a --recipient is no public key of age, ssh-ed25519 or ssh-rsa", n+1)
			}
			all = append(all, recipient)
		}
		if len(all) == before {
			return nil, fmt.Errorf("--recipient %s has no key", value)
		}
	}
	return all, nil
}

func parseRecipient(line string) (age.Recipient, bool) {
	if found, err := age.ParseRecipients(strings.NewReader(line)); err == nil {
		return found[0], true
	}
	recipient, err := agessh.ParseRecipient(line)
	return recipient, err == nil
}

// outerSpace comes with keys that were pasted.
var outerSpace = regexp.MustCompile(`(?m)^[ \t]+|[ \t\r]+$`)

// Identities reads files with private keys of age or SSH.
func Identities(names []string) (all []age.Identity, err error) {
	for _, name := range names {
		text, err := os.ReadFile(name)
		if err != nil {
			// The name may be the key itself, given by mistake.
			return nil, fmt.Errorf("--identity names no file that can be read: %w", errors.Unwrap(err))
		}
		text = bytes.TrimPrefix(text, []byte("\uFEFF"))
		if found, err := age.ParseIdentities(bytes.NewReader(outerSpace.ReplaceAll(text, nil))); err == nil {
			all = append(all, found...)
			continue
		}
		identity, err := agessh.ParseIdentity(text)
		if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked {
			return nil, fmt.Errorf("%s has a passphrase; decrypt the backup with `age --decrypt --identity`, and restore what that writes", name)
		} else if err != nil {
			return nil, fmt.Errorf("%s is no private key of age, ssh-ed25519 or ssh-rsa", name)
		}
		all = append(all, identity)
	}
	return all, nil
}
