// Package upgrade works out the releases through which a cluster passes, so that it never breaks Kubernetes' skew policy.
package upgrade

import (
	"cmp"
	"slices"

	"github.com/installer/installer/internal/versions"
	"github.com/installer/installer/pkg/api"
)

const apiServer = "kube-apiserver"

var (
	// clients may be older than every API server, and never newer.
	clients      = []string{"kube-controller-manager", "kube-scheduler", "kubelet", "kube-proxy", "kubectl"}
	kubernetes   = append([]string{apiServer}, clients...)
	controlPlane = []string{apiServer, "kube-controller-manager", "kube-scheduler"}
)

// Minor is that of the API server's program, which is the first to move.
func Minor(r api.Release) string { return minorOf(r, apiServer) }

// ServedMinor is the one whose APIs and stored objects the cluster has. It is older than Minor during a reversible upgrade.
func ServedMinor(r api.Release) string {
	server, _ := r.Component(apiServer)
	return cmp.Or(server.Emulates, Minor(r))
}

// EtcdMinorsApart counts etcd's minors from one release to another.
func EtcdMinorsApart(from, to api.Release) int {
	return versions.MinorsApart(minorOf(from, "etcd"), minorOf(to, "etcd"))
}

func minorOf(r api.Release, name string) string {
	c, _ := r.Component(name)
	return versions.MinorOf(c.Version)
}

// Same reports whether two releases put the same on nodes and on the host.
func Same(a, b api.Release) bool { return Differing(a, b) == nil }

// SameAgent reports whether one installer renders the files of both.
func SameAgent(a, b api.Release) bool { return !slices.Contains(Differing(a, b), api.AgentComponent) }

// Differing names the components that differ, or that only one has.
func Differing(a, b api.Release) (names []string) {
	for _, c := range slices.Concat(a.Components, b.Components) {
		inA, _ := a.Component(c.Name)
		inB, _ := b.Component(c.Name)
		if (inA.SHA256 != inB.SHA256 || inA.Emulates != inB.Emulates) && !slices.Contains(names, c.Name) {
			names = append(names, c.Name)
		}
	}
	return names
}

// With returns base with the named components as other has them. The order stays, since it is a part of every revision.
func With(base, other api.Release, names ...string) api.Release {
	base.Components = slices.Clone(base.Components)
	for _, name := range names {
		i := slices.IndexFunc(base.Components, func(c api.Component) bool { return c.Name == name })
		switch c, has := other.Component(name); {
		case has && i >= 0:
			base.Components[i] = c
		case has:
			base.Components = append(base.Components, c)
		case i >= 0:
			base.Components = slices.Delete(base.Components, i, i+1)
		}
	}
	kubelet, _ := base.Component("kubelet")
	base.Version = kubelet.Version
	return base
}

// WithAll returns base with every component that other has.
func WithAll(base, other api.Release) api.Release {
	var names []string
	for _, c := range other.Components {
		names = append(names, c.Name)
	}
	return With(base, other, names...)
}

// WithKubernetes returns base with other's Kubernetes programs.
func WithKubernetes(base, other api.Release) api.Release { return With(base, other, kubernetes...) }

// WithAddons returns base with the components of these add-ons and of no others. It takes from other those that it lacks.
func WithAddons(base, other api.Release, addons []string) api.Release {
	for _, c := range slices.Concat(base.Components, other.Components) {
		switch _, has := base.Component(c.Name); {
		case c.Addon == "":
		case !slices.Contains(addons, c.Addon):
			base = With(base, api.Release{}, c.Name)
		case !has:
			base = With(base, other, c.Name)
		}
	}
	return base
}

// Reversible returns to without what cannot be undone: its control plane behaves as from's minor, and kubelets and etcd keep theirs.
func Reversible(from, to api.Release) api.Release {
	if EtcdMinorsApart(from, to) != 0 {
		to = With(to, from, "etcd")
	}
	if Minor(to) == ServedMinor(from) {
		return to
	}
	to = With(to, from, "kubelet", "kube-proxy")
	for i, c := range to.Components {
		if slices.Contains(controlPlane, c.Name) {
			to.Components[i].Emulates = ServedMinor(from)
		}
	}
	return to
}

// Finished returns a release in which nothing behaves as an earlier minor.
func Finished(r api.Release) api.Release {
	r.Components = slices.Clone(r.Components)
	for i := range r.Components {
		r.Components[i].Emulates = ""
	}
	return r
}

func apiMoves(from, to api.Release) bool {
	return Minor(from) != Minor(to) || ServedMinor(from) != ServedMinor(to)
}

// Forward returns the next release on the way to one that is at most a minor later. First come the agent and
// what is no part of Kubernetes, then the API servers, and then the rest with a new minor of etcd.
func Forward(from, to api.Release) api.Release {
	if !apiMoves(from, to) {
		return to
	}
	next := WithKubernetes(to, from)
	if EtcdMinorsApart(from, to) != 0 {
		next = With(next, from, "etcd")
	}
	if !Same(next, from) {
		return next
	}
	return With(from, to, apiServer)
}

// Back returns the next release on the way to an earlier one, in the opposite order.
func Back(from, to api.Release) api.Release {
	if !apiMoves(from, to) {
		return to
	}
	if next := With(from, to, clients...); !Same(next, from) {
		return next
	}
	return With(from, to, apiServer)
}
