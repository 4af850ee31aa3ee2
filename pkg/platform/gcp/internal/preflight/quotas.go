package preflight

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/installer/installer/pkg/platform/gcp/internal/google"
	"github.com/installer/installer/pkg/platform/gcp/internal/owned"
)

// needs are amounts by the name of their quota.
type needs map[string]int

func (c Checks) quotas(ctx context.Context, d Demand) (problems []string, err error) {
	project := c.Settings.ProjectID
	region, err := c.Client.Region(ctx, project, c.Settings.Region)
	if err != nil {
		return nil, err
	}
	own := needs{}
	for _, m := range d.Machines {
		kind, err := c.Client.MachineType(ctx, project, m.Zones[0], m.Type)
		if err != nil && !google.IsNotFound(err) {
			return nil, err
		}
		own.addMachines(m, kind.CPUs, region.Quotas)
	}
	lacks := func(kind owned.Kind, count int) int { return count - len(d.Owned.Of(kind)) }
	own["HEALTH_CHECKS"] = lacks(owned.HealthCheck, 4)
	if d.PublicZone != nil {
		// The third is internal.
		own["STATIC_ADDRESSES"] = min(2, lacks(owned.Address, 3))
	}
	if d.Network == "" {
		own["NETWORKS"], own["SUBNETWORKS"], own["ROUTERS"] = lacks(owned.Network, 1), lacks(owned.Subnet, 2), lacks(owned.Router, 1)
	}
	problems = own.exceed(region.Quotas, "the region "+region.Name)

	byProject := map[string]needs{c.hostProject(): {}, project: own}
	byProject[c.hostProject()]["FIREWALLS"] = lacks(owned.Firewall, 6)
	if slices.ContainsFunc(d.Machines, func(m Machines) bool { return m.Name == owned.BootstrapName(d.InfraID) }) {
		byProject[c.hostProject()]["FIREWALLS"] = lacks(owned.Firewall, 7)
	}
	for name, needed := range byProject {
		limits, err := google.Get[google.Region](ctx, c.Client, google.Compute.URL("projects/"+name))
		if err != nil {
			return problems, err
		}
		problems = append(problems, needed.exceed(limits.Quotas, "the project "+name)...)
	}
	return problems, nil
}

func (n needs) addMachines(m Machines, cpus int, quotas []google.Quota) {
	// Where a project has a quota for Spot VMs, that counts in place of the ordinary one.
	counted := func(metric, preemptible string) string {
		if m.Spot && slices.ContainsFunc(quotas, func(q google.Quota) bool { return q.Metric == preemptible && q.Limit > 0 }) {
			return preemptible
		}
		return metric
	}
	family, _, _ := strings.Cut(strings.ToUpper(m.Type), "-")
	metric := family + "_CPUS"
	if family == "N1" || family == "E2" || family == "CUSTOM" {
		metric = "CPUS"
	}
	n[counted(metric, "PREEMPTIBLE_CPUS")] += m.Count * cpus
	n["CPUS_ALL_REGIONS"] += m.Count * cpus
	n["INSTANCES"] += m.Count
	switch m.DiskType {
	case "pd-standard":
		n["DISKS_TOTAL_GB"] += m.Count * m.DiskSize
	case "hyperdisk-balanced":
		n["HDB_TOTAL_GB"] += m.Count * m.DiskSize
	default:
		n["SSD_TOTAL_GB"] += m.Count * m.DiskSize
	}
	for _, gpu := range m.GPUs {
		// nvidia-tesla-t4 has NVIDIA_T4_GPUS.
		metric := strings.NewReplacer("-TESLA", "", "-", "_").Replace(strings.ToUpper(gpu.Type)) + "_GPUS"
		n[counted(metric, "PREEMPTIBLE_"+metric)] += m.Count * gpu.Count
		n["GPUS_ALL_REGIONS"] += m.Count * gpu.Count
	}
}

func (n needs) exceed(quotas []google.Quota, where string) (problems []string) {
	for _, q := range quotas {
		// A limit of -1 means none.
		if needed := n[q.Metric]; needed > 0 && q.Limit >= 0 && q.Usage+float64(needed) > q.Limit {
			problems = append(problems, fmt.Sprintf("the cluster needs %d more of the quota %s, and %s has %.0f of %.0f left; ask Google for more, or make room",
				needed, q.Metric, where, max(q.Limit-q.Usage, 0), q.Limit))
		}
	}
	return problems
}
