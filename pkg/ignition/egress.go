package ignition

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/installer/installer/pkg/api"
)

// Inside double quotes, an environment file gives a meaning to these four characters alone.
var environmentEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`, "`", "\\`")

// egress adds the proxy and the extra CAs, for the units that reach beyond the cluster.
func egress(b *builder, c Cluster) {
	var env bytes.Buffer
	set := func(name, value string) {
		if value != "" {
			fmt.Fprintf(&env, "%s=\"%s\"\n", name, environmentEscapes.Replace(value))
		}
	}
	if proxy := c.Config.Proxy; proxy != nil {
		// Lower case is the spelling that both curl and Go read.
		set("http_proxy", proxy.HTTPProxy)
		set("https_proxy", proxy.HTTPSProxy)
		set("no_proxy", noProxy(proxy.NoProxy, b.view.Domain, b.view.Network))
	}
	if bundle := c.Config.AdditionalTrustBundle; bundle != "" {
		b.file(api.ConfigDir+"/trust/additional.crt", public, []byte(bundle))
		// Go reads this folder as well as the system's bundle.
		set("SSL_CERT_DIR", api.ConfigDir+"/trust")
	}
	if env.Len() > 0 {
		b.file(api.ConfigDir+"/egress.env", secret, env.Bytes())
	}
}

// noProxy completes the user's list with every name and network of the cluster.
func noProxy(own, domain string, network api.Network) string {
	if own == "*" {
		return own
	}
	list := []string{"localhost", "127.0.0.1", "." + domain, ".svc", "." + network.DNSDomain, network.Pods.String(), network.Services.String()}
	for _, machines := range network.Machines {
		list = append(list, machines.String())
	}
	if own != "" {
		list = append(list, own)
	}
	return strings.Join(list, ",")
}
