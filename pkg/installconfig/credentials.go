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
		Auths map[string]json.RawMessage `json:"auths"`
	}
	if json.Unmarshal(compact.Bytes(), &secret) != nil || secret.Auths == nil {
		r.errorf(path, `must have the form {"auths":{"<registry>":{"auth":"<base64 of user:password>"}}}`)
		return
	}
	registries := slices.Sorted(maps.Keys(secret.Auths))
	var empty []string
	for _, registry := range registries {
		var entry pullSecretEntry
		switch err := json.Unmarshal(secret.Auths[registry], &entry); {
		case err != nil || !entry.decodes():
			// kubelet would ignore the whole secret.
			r.warnf(path, "the auth for %s is not the base64 of user:password, so that entry is left out", showKey(registry))
			delete(secret.Auths, registry)
		case entry.Auth == "" && entry.Username == "" && entry.IdentityToken == "":
			empty = append(empty, registry)
			delete(secret.Auths, registry)
		}
	}
	report := r.warnf
	if len(secret.Auths) == 0 {
		report = r.errorf
	}
	for _, registry := range empty {
		report(path, "has no auth for %s; credential helpers do not run on machines, so give the base64 of user:password", showKey(registry))
	}
	if len(secret.Auths) < len(registries) {
		usable, _ := json.Marshal(secret) // it was JSON
		c.PullSecret = string(usable)
	}
}

type pullSecretEntry struct{ Auth, Username, Password, Email, IdentityToken string }

// decodes follows kubelet, which takes base64 with all of its padding or with none.
func (e pullSecretEntry) decodes() bool {
	encoding := base64.RawStdEncoding
	if strings.HasSuffix(strings.TrimSpace(e.Auth), "=") {
		encoding = base64.StdEncoding
	}
	login, err := encoding.DecodeString(e.Auth)
	return e.Auth == "" || err == nil && bytes.Contains(login, []byte(":"))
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
