package watch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/installer/installer/pkg/api"
)

func missingMasters(p api.Progress, machines []api.Expected) string {
	parts := []string{fmt.Sprintf("%d of %d masters registered", len(p.Registered), p.Masters)}
	masters := slices.DeleteFunc(slices.Clone(machines), func(m api.Expected) bool { return m.Pool != api.MasterPool })
	missing := absent(masters, p.Registered)
	fetched := p.Served > len(p.Registered)
	switch {
	case len(missing) > 0 && fetched:
		parts = append(parts, listMissing(missing, "has not registered"))
	case len(missing) > 0:
		parts = append(parts, listMissing(missing, "never fetched its config"))
	case len(p.Registered) > 0:
		parts[0] += " (" + strings.Join(slices.Sorted(slices.Values(p.Registered)), ", ") + ")"
	}
	if fetched {
		parts = append(parts, fmt.Sprintf("%d fetched the config, so see `journalctl -u 'cluster-agent*'` on a missing one", p.Served))
	} else if len(missing) == 0 {
		parts = append(parts, "no other has fetched its config")
	}
	if p.Refusal != "" {
		parts = append(parts, p.Refusal)
	}
	return strings.Join(parts, "; ")
}

// absent returns the machines that are not among those present. If one is present under
// a name that was not expected, as on a cloud that picks host names, there is no telling.
func absent(machines []api.Expected, present []string) []api.Expected {
	missing := slices.Clone(machines)
	for _, name := range present {
		n := slices.IndexFunc(missing, func(m api.Expected) bool { return name == m.Name })
		if n < 0 {
			// An operating system may add its domain.
			n = slices.IndexFunc(missing, func(m api.Expected) bool { return strings.HasPrefix(name, m.Name+".") })
		}
		if n < 0 {
			return nil
		}
		missing = slices.Delete(missing, n, n+1)
	}
	return missing
}

// listMissing says of the first few machines what is known, or else the fallback.
func listMissing(machines []api.Expected, fallback string) string {
	const most = 3
	var parts []string
	for _, m := range machines[:min(len(machines), most)] {
		parts = append(parts, m.Name+" "+cmp.Or(m.Hint, fallback))
	}
	if len(machines) > most {
		parts = append(parts, fmt.Sprintf("and %d more", len(machines)-most))
	}
	return strings.Join(parts, "; ")
}

// hintsOf lists the pool's machines that are known to be stuck.
func hintsOf(machines []api.Expected, pool string) string {
	return listMissing(slices.DeleteFunc(slices.Clone(machines), func(m api.Expected) bool { return m.Pool != pool || m.Hint == "" }), "")
}

// missingNodes names the machines that have no Node, which the cluster can only count.
type missingNodes struct {
	client  apiClient
	cluster Cluster
	// nodes are those last listed.
	nodes []string
}

func (r *missingNodes) explain(ctx context.Context, conditions []api.Condition) []api.Condition {
	n := slices.IndexFunc(conditions, func(c api.Condition) bool { return c.Name == operatorAvailable("nodes") && !c.Met })
	if n < 0 {
		return conditions
	}
	machines := slices.DeleteFunc(slices.Clone(r.cluster.machines()), func(m api.Expected) bool { return m.Pool == api.BootstrapPool })
	if len(machines) == 0 {
		return conditions
	}
	r.list(ctx)
	missing := absent(machines, r.nodes)
	if len(r.nodes) == 0 || len(missing) == 0 {
		return conditions
	}
	nodes := conditions[n]
	nodes.Detail += "; " + listMissing(missing, "has not joined")
	// Ahead of the other operators, whose pods may be waiting for these machines.
	return slices.Concat(conditions[:1], []api.Condition{nodes}, conditions[1:n], conditions[n+1:])
}

func (r *missingNodes) list(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	list, err := r.client.Resource(schema.GroupVersionResource{Version: "v1", Resource: "nodes"}).List(ctx, metav1.ListOptions{})
	if err != nil {
		return
	}
	r.nodes = nil
	for _, node := range list.Items {
		r.nodes = append(r.nodes, node.GetName())
	}
}
