package installconfig

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
)

// completePullSecret never prints the secret, nor the JSON parser's errors,
// which quote it.
func (c *Config) completePullSecret(r *report) {
	const path = "pullSecret"
	if c.PullSecret == "" {
		return
	}
	var compact bytes.Buffer
	if json.Compact(&compact, []byte(c.PullSecret)) != nil {
		r.errorf(path, "is not valid JSON; give the whole secret, or leave it out if no image needs one")
		return
	}
	c.PullSecret = compact.String()

	var secret struct {
		Auths map[string]struct{ Auth, Username, IdentityToken string }
	}
	if json.Unmarshal(compact.Bytes(), &secret) != nil || secret.Auths == nil {
		r.errorf(path, `must have the form {"auths":{"<registry>":{"auth":"<base64 of user:password>"}}}`)
		return
	}
	for _, registry := range slices.Sorted(maps.Keys(secret.Auths)) {
		entry := secret.Auths[registry]
		login, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(entry.Auth, "="))
		switch {
		case entry.Auth == "" && entry.Username == "" && entry.IdentityToken == "":
			r.errorf(path, "has no auth for %s; credential helpers do not run on machines, so give the base64 of user:password", showKey(registry))
		case entry.Auth != "" && (err != nil || !bytes.Contains(login, []byte(":"))):
			r.warnf(path, "the auth for %s is not the base64 of user:password, so kubelet cannot use it", showKey(registry))
		}
	}
}

func (c *Config) checkSSHKeys(r *report) {
	const path = "sshKey"
	if strings.Contains(c.SSHKey, "PRIVATE KEY") || strings.Contains(c.SSHKey, "PuTTY-User-Key-File") {
		r.errorf(path, "is a private key; give the public one, from the file that ends in .pub")
		return
	}
	for i, key := range c.SSHKeys() {
		_, comment, _, _, err := ssh.ParseAuthorizedKey([]byte(key))
		switch {
		case err != nil:
			r.errorf(path, "key %d is not an SSH public key; give the content of a .pub file, such as \"ssh-ed25519 AAAA...\", on one line", i+1)
			return
		case strings.Contains(comment, " AAAA"):
			r.errorf(path, "has several keys on one line; put each on its own, in a block that starts with |")
			return
		}
	}
}
