package converge

import (
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/coreos/ignition/v2/config/util"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/pki"
)

// The units that need more than a restart.
const (
	agentUnit      = "cluster-agent.service"
	apiServerUnit  = "kube-apiserver.service"
	balancerUnit   = "cluster-balancer.service"
	containerdUnit = "containerd.service"
	etcdUnit       = "etcd.service"
	kubeletUnit    = "kubelet.service"
	nodeAPIUnit    = "cluster-journal.service"
	nodeAPISocket  = "cluster-journal.socket"
	proxyUnit      = "kube-proxy.service"
	recoverUnit    = "cluster-recover.service"

	mirrorsDir = "/etc/containerd/certs.d"
)

// bootOnly are the units whose change waits for the next boot.
var bootOnly = []string{"cluster-agent-fetch.service", recoverUnit, nodeAPISocket}

// implicitInputs are the paths that a unit reads at its start, although its text does not name them.
var implicitInputs = map[string][]string{
	kubeletUnit:              {api.PullSecretFile},
	agentUnit:                {api.AgentConfigFile, api.PKIDir},
	"cluster-mirror.service": {api.AgentConfigFile},
	"cluster-policy.service": {pki.APIServing.CertFile(api.PKIDir)},
	balancerUnit:             {pki.APIServing.CertFile(api.PKIDir), pki.Etcd.CertFile(api.PKIDir)},
	nodeAPIUnit:              {pki.NodeAPI.CertFile(api.PKIDir), pki.Journal.CertFile(api.PKIDir)},
}

// readOnUse are mentioned by containerd's config, and read again whenever they are needed.
var readOnUse = []string{mirrorsDir, api.CNIDir, "/etc/cni/net.d"}

var (
	absolutePath = regexp.MustCompile(`(?:^|[^\w/.])(/[\w.@+-]+/[\w.@+/-]+)`)
	comment      = regexp.MustCompile(`(?m)^\s*#.*$`)
	unitName     = regexp.MustCompile(`[^@]\.(service|socket|timer|path|mount|automount|swap)$`)
)

// mentions returns the paths that a unit depends on: those in its text, and in the text of the files that it names.
func (n Node) mentions(l layout, unit string) []string {
	found := slices.Clone(implicitInputs[unit])
	for _, name := range []string{unit, template(unit)} {
		found = append(found, path.Join(unitDir, name), path.Join(unitDir, name+".d"))
	}
	// These name a place to use, and no file to read. Restarting one would unmount what pods have beneath it.
	if slices.Contains([]string{".mount", ".automount", ".swap"}, path.Ext(unit)) {
		return found
	}
	_, own := n.unitFile(l, unit)
	for texts := []string{own, l.dropins(unit), l.dropins(template(unit))}; len(texts) > 0; texts = texts[1:] {
		for _, match := range absolutePath.FindAllStringSubmatch(comment.ReplaceAllString(texts[0], ""), -1) {
			name := path.Clean(match[1])
			if slices.Contains(found, name) || unit == containerdUnit && slices.Contains(readOnUse, name) {
				continue
			}
			found = append(found, name)
			for _, named := range append(l.within(name), name) {
				// Certificates and keys name nothing, but base64 can look like a path.
				if content := l.text(named); !strings.Contains(content, "-----BEGIN ") {
					texts = append(texts, content)
				}
			}
		}
	}
	return found
}

// units lists the units that a revision names, or has a file, a drop-in or a link for.
func (l layout) units() []string {
	names := map[string]bool{}
	for _, unit := range l.config.Systemd.Units {
		names[unit.Name] = true
	}
	for name := range l.entries {
		if under(name, unitDir) {
			names[path.Base(name)], names[strings.TrimSuffix(path.Base(path.Dir(name)), ".d")] = true, true
		}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(names)), func(name string) bool {
		return !unitName.MatchString(name) || slices.Contains(bootOnly, name)
	})
}

// enables reports whether a revision has the unit started at boot.
func (l layout) enables(unit string) bool {
	for name, e := range l.entries {
		if e.kind == symlink && path.Base(name) == unit && under(path.Dir(name), unitDir) {
			return !l.turnsOff(unit)
		}
	}
	return false
}

func (l layout) turnsOff(unit string) bool {
	for _, u := range l.config.Systemd.Units {
		if u.Name == unit && util.IsFalse(u.Enabled) {
			return true
		}
	}
	return l.entries[path.Join(unitDir, unit)].target == os.DevNull
}

// affected says which units must stop, and which must start again if they run or are enabled.
func (d *diff) affected(edits []item) (stop, restart []string) {
	for _, unit := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(d.from.units(), d.to.units())))) {
		before, _ := d.unitFile(d.from, unit)
		after, _ := d.unitFile(d.to, unit)
		_, wasThere := d.edits[before]
		gone := after == "" && before != "" && (!wasThere || d.edits[before].Kind == absent)
		switch {
		case d.to.turnsOff(unit) && !d.from.turnsOff(unit), gone, d.from.enables(unit) && !d.to.enables(unit) && d.unlinked(unit):
			stop = append(stop, unit)
		case d.to.enables(unit) && !d.from.enables(unit), touches(edits, d.mentions(d.to, unit)):
			restart = append(restart, unit)
		}
	}
	return stop, restart
}

// unlinked is false for a unit that the operating system had enabled before a revision did.
func (d *diff) unlinked(unit string) bool {
	for name, i := range d.edits {
		if i.Kind == absent && path.Base(name) == unit {
			return true
		}
	}
	return false
}

func touches(edits []item, paths []string) bool {
	return slices.ContainsFunc(edits, func(i item) bool {
		return i.Kind != folder && slices.ContainsFunc(paths, func(name string) bool { return i.Path == name || under(i.Path, name) })
	})
}
