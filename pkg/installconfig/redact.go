package installconfig

import "net/url"

const mask = "REDACTED"

// Redacted returns a copy for display, with the pull secret and the credentials
// in URLs masked. Its lists and maps are shared with c.
func (c *Config) Redacted() *Config {
	masked := *c
	if c.PullSecret != "" {
		masked.PullSecret = mask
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
