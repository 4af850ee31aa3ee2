package installconfig

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
)

const mask = "REDACTED"

// Redacted returns a copy for display, with the pull secret, Alertmanager's config and the credentials
// in URLs masked. Its lists and maps are shared with c.
func (c *Config) Redacted() *Config {
	masked := *c
	if c.PullSecret != "" {
		masked.PullSecret = mask
	}
	if c.Monitoring.Alertmanager != "" {
		masked.Monitoring.Alertmanager = mask
	}
	if c.Proxy != nil {
		masked.Proxy = &Proxy{
			HTTPProxy:  redactURL(c.Proxy.HTTPProxy),
			HTTPSProxy: redactURL(c.Proxy.HTTPSProxy),
			NoProxy:    c.Proxy.NoProxy,
		}
	}
	if _, settings := c.Platform.chosen(); settings != nil {
		masked.Platform = settings.redacted()
	}
	return &masked
}

// redactURL masks the password, or a user name that stands alone and so may be
// a token, and the query, which may be a signature.
func redactURL(text string) string {
	u, err := url.Parse(text)
	if err != nil {
		return mask
	}
	if u.User == nil && u.RawQuery == "" {
		return text
	}
	if _, hasPassword := u.User.Password(); hasPassword {
		u.User = url.UserPassword(u.User.Username(), mask)
	} else if u.User != nil {
		u.User = url.User(mask)
	}
	if u.RawQuery != "" {
		u.RawQuery = mask
	}
	return u.String()
}

// Secrets lists the credentials in the config, in the forms in which a log might repeat them.
func (c *Config) Secrets() []string {
	var pull struct {
		Auths map[string]struct{ Auth, Password, IdentityToken string }
	}
	_ = json.Unmarshal([]byte(c.PullSecret), &pull) // it is empty, or was checked
	secrets := c.Monitoring.secrets()
	for _, entry := range pull.Auths {
		login, _ := base64.StdEncoding.DecodeString(entry.Auth)
		_, password, _ := strings.Cut(string(login), ":")
		secrets = append(secrets, entry.Auth, entry.Password, entry.IdentityToken, password)
	}
	if c.Proxy != nil {
		for _, proxy := range []string{c.Proxy.HTTPProxy, c.Proxy.HTTPSProxy} {
			if u, err := url.Parse(proxy); err == nil {
				password, _ := u.User.Password()
				secrets = append(secrets, password)
			}
		}
	}
	return slices.DeleteFunc(secrets, func(secret string) bool { return secret == "" })
}
