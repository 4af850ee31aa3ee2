package installconfig

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/installer/installer/pkg/installconfig/internal/schema"
)

const maxDomainLength = 253

// lazyRegexp is for patterns with long counted repeats, whose compiling would slow the start of every command.
func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// dnsLabel is a label as RFC 1123 has it, in lower case.
var dnsLabel = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]*[a-z0-9])?$`)

func isDomain(name string) bool {
	for label := range strings.SplitSeq(name, ".") {
		if len(label) > 63 || !dnsLabel.MatchString(label) {
			return false
		}
	}
	return len(name) <= maxDomainLength
}

func isAddress(text string) bool {
	_, err := netip.ParseAddr(text)
	return err == nil
}

func checkDomain(r *report, path, name string) bool {
	switch {
	case isDomain(name):
		return true
	case isDomain(strings.ToLower(name)):
		r.errorf(path, "must be in lower case; write %s", show(strings.ToLower(name)))
	default:
		r.errorf(path, "%s is not a DNS name: use lower-case letters, digits and inner hyphens, at most 63 between dots and %d in all", show(name), maxDomainLength)
	}
	return false
}

// checkURL checks an optional URL. It never prints it: URLs hold passwords.
func checkURL(r *report, path, text string, schemes ...string) {
	if text == "" {
		return
	}
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Fragment != "" || strings.Contains(text, " "):
		r.errorf(path, "is not a valid URL; in a password, characters such as # / %% and space must be percent-encoded")
	case !slices.Contains(schemes, u.Scheme) || u.Hostname() == "":
		r.errorf(path, "must be %s:// followed by a host", strings.Join(schemes, ":// or "))
	case strings.Contains(u.Path+u.RawQuery, "@"):
		r.errorf(path, "has an @ after its host; in a password, / and ? must be percent-encoded")
	}
}

// checkCertificates checks that text holds PEM certificates and no other block. In a bundle, it is enough that one can be read.
func checkCertificates(r *report, path, text string, isBundle bool) {
	if strings.Contains(text, "PRIVATE KEY-----") {
		r.errorf(path, "holds a private key; give certificates only")
		return
	}
	// pem.Decode skips what it cannot read, so count what it should find.
	rest := []byte(text)
	count := max(1, strings.Count(text, "-----BEGIN"))
	var unreadable []string
	for n := range count {
		var block *pem.Block
		if block, rest = pem.Decode(rest); block == nil {
			r.errorf(path, "must be whole PEM certificates, line breaks included; put them in a block that starts with |")
			return
		}
		if _, err := x509.ParseCertificate(block.Bytes); err != nil {
			unreadable = append(unreadable, fmt.Sprintf("certificate %d cannot be read: %v", n+1, err))
		}
	}
	for _, problem := range unreadable {
		if isBundle && len(unreadable) < count {
			r.warnf(path, "%s; the cluster's components trust the others", problem)
		} else {
			r.errorf(path, "%s", problem)
		}
	}
}

func checkUnique(r *report, path string, items []string) {
	seen := map[string]bool{}
	for i, item := range items {
		if seen[item] {
			r.errorf(schema.Index(path, i), "%s is listed twice; keep one", show(item))
		}
		seen[item] = true
	}
}

// checkMatch checks the form of an optional value.
func checkMatch(r *report, path, value string, form *regexp.Regexp, what string) {
	if value != "" && !form.MatchString(value) {
		r.errorf(path, "%s is not %s", show(value), what)
	}
}

// checkPrefix checks that an optional identifier is of the expected kind.
func checkPrefix(r *report, path, id, prefix string) {
	if id != "" && !strings.HasPrefix(id, prefix) {
		r.errorf(path, "%s must start with %s", show(id), prefix)
	}
}

func checkPrefixes(r *report, path string, ids []string, prefix string) {
	for i, id := range ids {
		checkPrefix(r, schema.Index(path, i), id, prefix)
	}
	checkUnique(r, path, ids)
}

// checkAtLeast checks an optional number, for which 0 means the default.
func checkAtLeast(r *report, path string, n, least int) {
	if n != 0 && n < least {
		r.errorf(path, "%d is too small; give at least %d", n, least)
	}
}
