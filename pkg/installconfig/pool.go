package installconfig

import (
	"cmp"
	"encoding/json"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/installconfig/internal/schema"
)

const (
	maxMachines = 5000
	minDiskGiB  = 8

	// A machine is called <infraID>-<pool>-<n>, in 63 characters, of which the
	// infra ID takes up to 27 and n up to 4.
	maxPoolNameLength = 63 - 27 - 4 - len("--")
)

// Pool is a group of machines that are alike.
type Pool struct {
	// The pool's name, which is part of its machines' names: up to 30 lower-case
	// letters, digits and `-`. For a compute pool the default is `worker`, and
	// `master`, `control-plane`, `bootstrap` and `edge` are refused.
	Name string `json:"name"`

	// The number of machines. The default is 3, or 1 on local and libvirt.
	Replicas int `json:"replicas"`

	// How many of the pool's nodes a change may update, drain or replace at a
	// time. The default is 1, and controlPlane takes no other value.
	MaxUnavailable int `json:"maxUnavailable"`

	// Machine settings, for the cluster's platform only.
	Platform PoolPlatform `json:"platform,omitzero"`

	// Labels for the pool's Nodes.
	Labels map[string]string `json:"labels,omitempty"`

	// Taints for the pool's Nodes.
	Taints []Taint `json:"taints,omitempty"`

	// Ignition configs of version 2 or 3, in JSON or YAML, to merge into the
	// pool's, as paths relative to the install directory.
	Snippets []string `json:"snippets,omitempty"`

	// Fields of a KubeletConfiguration, such as `maxPods`. Those on which the
	// cluster's trust and wiring rest are refused.
	Kubelet json.RawMessage `json:"kubelet,omitempty"`
}

// Taint keeps pods that do not tolerate it away from a Node.
type Taint struct {
	// The taint's key.
	Key string `json:"key" schema:"required"`

	// The taint's value.
	Value string `json:"value,omitempty"`

	// What happens to pods that do not tolerate the taint.
	Effect string `json:"effect" schema:"required" enum:"NoSchedule,PreferNoSchedule,NoExecute"`
}

// machineCount returns the number of masters and workers.
func (c *Config) machineCount() int {
	count := c.ControlPlane.Replicas
	for _, pool := range c.Compute {
		count += pool.Replicas
	}
	return count
}

func (c *Config) completePools(r *report, defaults Defaults) {
	c.completeControlPlane(r, defaults)
	c.completeCompute(r, defaults)
	switch count := c.machineCount(); {
	case count > maxMachines:
		r.errorf("compute", "with controlPlane, the replicas add up to %d, over the limit of %d machines", count, maxMachines)
	case count == c.ControlPlane.Replicas:
		r.warnf("compute", "there are no workers, so the masters will run your pods")
	}
}

func (c *Config) completeControlPlane(r *report, defaults Defaults) {
	pool := &c.ControlPlane
	if pool.Name != "" && pool.Name != "master" {
		r.infof("controlPlane.name", "has no effect: this pool is always called master")
	}
	pool.Name = "master"
	pool.complete(r, "controlPlane", defaults.on(c.Platform).Replicas, 1)
	if pool.MaxUnavailable > 1 {
		r.errorf("controlPlane.maxUnavailable", "masters change one at a time, so that etcd keeps its quorum; remove the key")
	}
	switch masters := pool.Replicas; {
	case masters == 0:
		r.errorf("controlPlane.replicas", "a cluster needs at least one master")
	case masters%2 == 0:
		r.warnf("controlPlane.replicas", "%d masters survive no more failures than %d; etcd is best with an odd number", masters, masters-1)
	}
}

func (c *Config) completeCompute(r *report, defaults Defaults) {
	if len(c.Compute) == 0 {
		c.Compute = []Pool{{}}
	}
	taken := map[string]bool{}
	for i := range c.Compute {
		pool, path := &c.Compute[i], schema.Index("compute", i)
		pool.Name = cmp.Or(pool.Name, defaults.ComputeName)
		pool.complete(r, path, defaults.on(c.Platform).Replicas, defaults.MaxUnavailable)
		switch name := pool.Name; {
		case taken[name]:
			r.errorf(path+".name", "another pool is called %s; give each its own name", showKey(name))
		case name == "master" || name == "control-plane" || name == "bootstrap":
			r.errorf(path+".name", "%s is reserved for other machines; choose another name", name)
		case name == "edge":
			r.errorf(path+".name", "an edge pool asks for AWS Local Zones, which are not supported; remove it, or rename it to get ordinary workers")
		case !dnsLabel.MatchString(name) || len(name) > maxPoolNameLength:
			r.errorf(path+".name", "%s cannot be part of a machine's name: use up to %d lower-case letters, digits and inner hyphens", show(name), maxPoolNameLength)
		}
		taken[pool.Name] = true
	}
}

func (p *Pool) complete(r *report, path string, replicas, maxUnavailable int) {
	if !r.has(path + ".replicas") {
		p.Replicas = replicas
	}
	if !r.has(path + ".maxUnavailable") {
		p.MaxUnavailable = maxUnavailable
	} else if p.MaxUnavailable < 1 {
		r.errorf(path+".maxUnavailable", "with %d no node could ever change; give at least 1", p.MaxUnavailable)
	}
	for _, key := range slices.Sorted(maps.Keys(p.Labels)) {
		label := entryPath(path+".labels", key)
		checkLabelKey(r, label, key)
		checkLabelValue(r, label, p.Labels[key])
		if ownLabels.MatchString(key) {
			r.errorf(label, "a pool cannot set this label; choose another key")
		}
	}
	seen := map[Taint]bool{}
	for i, taint := range p.Taints {
		taintPath := schema.Index(path+".taints", i)
		checkLabelKey(r, taintPath+".key", taint.Key)
		checkLabelValue(r, taintPath+".value", taint.Value)
		if taint.Key == "node-role.kubernetes.io/master" {
			r.errorf(taintPath+".key", "the masters have this taint unless mastersSchedulable is set; remove it")
		}
		identity := Taint{Key: taint.Key, Effect: taint.Effect}
		if seen[identity] {
			r.errorf(taintPath, "another taint has this key and effect; keep one")
		}
		seen[identity] = true
	}
}

func (c *Config) checkSnippets(r *report, check func(path string) error) {
	for n, pool := range append([]Pool{c.ControlPlane}, c.Compute...) {
		path := "controlPlane.snippets"
		if n > 0 {
			path = schema.Index("compute", n-1) + ".snippets"
		}
		for i, snippet := range pool.Snippets {
			if filepath.IsAbs(snippet) || strings.Contains(snippet, "\n") {
				r.errorf(schema.Index(path, i), "must be the path of a file, relative to the install directory")
			} else if err := check(snippet); err != nil {
				r.errorf(schema.Index(path, i), "%v", err)
			}
		}
		checkUnique(r, path, pool.Snippets)
	}
}

// ownLabels matches the keys that say what a Node is, and those that promise that no kubelet had a hand in them.
var ownLabels = regexp.MustCompile(`^(node-role\.kubernetes\.io/(master|control-plane|worker)|kubernetes\.io/(hostname|os|arch)|` +
	regexp.QuoteMeta(api.PoolLabel) + `|(.*\.)?node-restriction\.kubernetes\.io/.*)$`)

func checkLabelKey(r *report, path, key string) {
	if len(validation.IsQualifiedName(key)) > 0 {
		r.errorf(path, "the key must be up to 63 letters, digits and inner - _ . after an optional prefix such as example.com/")
	}
}

func checkLabelValue(r *report, path, value string) {
	if len(validation.IsValidLabelValue(value)) > 0 {
		r.errorf(path, "the value must be up to 63 letters, digits and inner - _ .")
	}
}
