package installconfig

import (
	"cmp"
	"net"
	"net/netip"
	"regexp"
	"strings"

	"github.com/installer/installer/pkg/installconfig/internal/schema"
)

func (c *Config) completeProxy(r *report) {
	proxy := c.Proxy
	if proxy == nil || *proxy == (Proxy{}) {
		c.Proxy = nil
		return
	}
	if proxy.HTTPProxy == "" && proxy.HTTPSProxy == "" {
		r.errorf("proxy", "needs httpProxy or httpsProxy")
	}
	checkURL(r, "proxy.httpProxy", proxy.HTTPProxy, "http", "https")
	checkURL(r, "proxy.httpsProxy", proxy.HTTPSProxy, "http", "https")

	var exceptions []string
	for exception := range strings.SplitSeq(proxy.NoProxy, ",") {
		if exception = strings.TrimSpace(exception); exception == "" {
			continue
		}
		if !isProxyException(exception) {
			r.errorf("proxy.noProxy", "%s is not a domain, an address or a CIDR; separate entries with commas", show(exception))
		}
		exceptions = append(exceptions, exception)
	}
	proxy.NoProxy = strings.Join(exceptions, ",")
}

func isProxyException(text string) bool {
	if _, err := netip.ParsePrefix(text); err == nil || text == "*" {
		return true
	}
	if host, port, err := net.SplitHostPort(text); err == nil {
		if _, err := parseInteger(port); err == nil {
			text = host
		}
	}
	domain := strings.Trim(strings.TrimPrefix(text, "*."), ".")
	return isAddress(text) || isDomain(strings.ToLower(domain))
}

func (c *Config) completeTrustBundle(r *report, defaultPolicy string) {
	if c.AdditionalTrustBundle == "" {
		return
	}
	checkCertificates(r, "additionalTrustBundle", c.AdditionalTrustBundle, true)
	c.AdditionalTrustBundle += "\n"
	c.AdditionalTrustBundlePolicy = cmp.Or(c.AdditionalTrustBundlePolicy, defaultPolicy)
}

// repository matches a registry's host and port, and a path within it.
var repository = regexp.MustCompile(`^[a-zA-Z0-9]([a-zA-Z0-9.-]*[a-zA-Z0-9])?(:[0-9]+)?(/[a-z0-9]([a-z0-9._-]*[a-z0-9])?)*$`)

func (c *Config) checkImageSources(r *report) {
	check := func(path, name string) {
		if !repository.MatchString(name) {
			r.errorf(path, "%s is not a registry or repository, such as registry.example.com:5000/team; leave out the scheme, tag and digest", show(name))
		}
	}
	for i, image := range c.ImageDigestSources {
		path := schema.Index("imageDigestSources", i)
		check(path+".source", image.Source)
		for j, mirror := range image.Mirrors {
			check(schema.Index(path+".mirrors", j), mirror)
		}
	}
}
