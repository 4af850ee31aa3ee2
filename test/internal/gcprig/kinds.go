package gcprig

import (
	"cmp"
	"maps"
	"net/netip"
	"path"
	"slices"
	"strings"
)

var publicRange = netip.MustParsePrefix("203.0.113.0/24")

// complete checks what is particular to a new resource's kind, and adds what Google would.
func (c *Cloud) complete(target string, o Object) *Failure {
	switch kindOf(target) {
	case "networks":
		o["routingConfig"] = Object{"routingMode": "REGIONAL"}
	case "firewalls":
		o["direction"] = "INGRESS"
		if o["sourceRanges"] == nil && o["sourceTags"] == nil {
			o["sourceRanges"] = []any{"0.0.0.0/0"}
		}
	case "addresses":
		o["address"] = c.freeAddress(o.Text("subnetwork"))
	case "backendServices":
		o["fingerprint"] = "AAAA"
		if slices.ContainsFunc(o.Objects("backends"), func(b Object) bool { return b.Text("balancingMode") != "CONNECTION" }) {
			return invalid("The backends of a passthrough balancer must have the balancing mode CONNECTION")
		}
	case "forwardingRules":
		return c.checkRule(target, o)
	case "instances":
		return c.completeInstance(target, o)
	case "instanceGroupManagers":
		return c.completeGroup(target, o)
	}
	return nil
}

// freeAddress never gives one twice. It is public without a subnet.
func (c *Cloud) freeAddress(subnet string) string {
	within := publicRange
	if subnet != "" {
		within = netip.MustParsePrefix(c.store[pathOf(subnet, "")].Text("ipCidrRange"))
	}
	address := cmp.Or(c.lastAddress[within], within.Addr().Next()).Next()
	c.lastAddress[within] = address
	return address.String()
}

func (c *Cloud) checkRule(target string, rule Object) *Failure {
	addresses := c.all(projectOf(target), "addresses")
	n := slices.IndexFunc(addresses, func(a Object) bool { return a.Text("address") == rule.Text("IPAddress") })
	scheme := rule.Text("loadBalancingScheme")
	if n < 0 || addresses[n].Text("addressType") != scheme || c.store[pathOf(rule.Text("backendService"), "")].Text("loadBalancingScheme") != scheme {
		return invalid("The address and the backend service must have the rule's scheme %s", scheme)
	}
	for _, other := range c.all(projectOf(target), "forwardingRules") {
		overlaps := slices.ContainsFunc(other.Texts("ports"), func(port string) bool { return slices.Contains(rule.Texts("ports"), port) })
		if other.Text("IPAddress") == rule.Text("IPAddress") && (overlaps || scheme == "INTERNAL" && addresses[n].Text("purpose") != "SHARED_LOADBALANCER_VIP") {
			return invalid("The address %s is in use and would result in a conflict", rule.Text("IPAddress"))
		}
	}
	return nil
}

func (c *Cloud) completeInstance(target string, o Object) *Failure {
	project, nic, disk := projectOf(target), o.Objects("networkInterfaces")[0], o.Objects("disks")[0]
	email, migrates := o.Text("serviceAccounts.email"), cmp.Or(o.Text("scheduling.onHostMaintenance"), "MIGRATE") == "MIGRATE"
	switch {
	case email != "" && c.store["iam/projects/"+project+"/serviceAccounts/"+email] == nil:
		return invalid("The service account %s was not found", email)
	case migrates && (o["guestAccelerators"] != nil || o.Text("scheduling.provisioningModel") == "SPOT"):
		return invalid("Instances with guest accelerators, and Spot VMs, do not support live migration")
	case len(o.MetadataValue("user-data")) > 256<<10:
		return invalid("The value of user-data is too large")
	}
	subnet := nic.Text("subnetwork")
	maps.Copy(nic, Object{"name": "nic0", "network": c.store[pathOf(subnet, "")]["network"], "networkIP": c.freeAddress(subnet)})
	for _, access := range nic.Objects("accessConfigs") {
		access["natIP"] = c.freeAddress("")
	}
	made, parameters := scopeOf(target)+"/disks/"+path.Base(target), asObject(disk["initializeParams"])
	c.put(made, Object{
		"labels": parameters["labels"], "sizeGb": parameters["diskSizeGb"], "sourceImage": parameters["sourceImage"],
		"type": linkPrefix + scopeOf(target) + "/diskTypes/" + path.Base(parameters.Text("diskType")),
	})
	delete(disk, "initializeParams")
	maps.Copy(disk, Object{"source": linkPrefix + made, "type": "PERSISTENT", "mode": "READ_WRITE"})
	scheduling := Object{"automaticRestart": true, "onHostMaintenance": "MIGRATE", "provisioningModel": "STANDARD"}
	maps.Copy(scheduling, asObject(o["scheduling"]))
	o["status"], o["scheduling"] = "RUNNING", scheduling
	return nil
}

// remove deletes a resource with what Google deletes beside it.
func (c *Cloud) remove(target string) {
	o := c.store[target]
	delete(c.store, target)
	delete(c.unready, target)
	switch kindOf(target) {
	case "instances":
		if o.Text("disks.autoDelete") == "true" {
			delete(c.store, pathOf(o.Text("disks.source"), ""))
		}
		for group, members := range c.members {
			c.members[group] = slices.DeleteFunc(slices.Clone(members), func(m *member) bool { return m.instance == target })
		}
	case "instanceGroupManagers":
		group := pathOf(o.Text("instanceGroup"), "")
		for _, m := range c.members[group] {
			c.remove(m.instance)
		}
		c.remove(group)
	}
	delete(c.members, target)
}

// act serves the methods that only one kind has.
func (c *Cloud) act(call Call, verb, target string) (Object, *Failure) {
	switch kindOf(target) + "." + verb {
	case "instances.start":
		return c.operate(call, target, func() { c.setStatus(target, "RUNNING") }), nil
	case "instances.stop":
		return c.operate(call, target, func() { c.setStatus(target, "TERMINATED") }), nil
	case "instanceGroups.listInstances":
		var all []Object
		for _, m := range c.members[target] {
			all = append(all, Object{"instance": linkPrefix + m.instance})
		}
		// The provider does not follow this list's pages.
		return Object{"items": all}, nil
	case "instanceGroups.addInstances", "instanceGroups.removeInstances":
		return c.changeMembers(call, target)
	case "backendServices.getHealth":
		// Only a rehearsal knows better.
		return Object{}, nil
	}
	if kindOf(target) == "instanceGroupManagers" {
		return c.manage(call, verb, target)
	}
	return c.unknown(call)
}

func (c *Cloud) setStatus(instance, status string) {
	if o := c.store[instance]; o != nil {
		o["status"] = status
	}
}

func (c *Cloud) changeMembers(call Call, group string) (Object, *Failure) {
	if failure := c.resolveLinks(call.Body, call.project); failure != nil {
		return nil, failure
	}
	members := slices.Clone(c.members[group])
	for _, reference := range call.Body.Objects("instances") {
		instance := pathOf(reference.Text("instance"), "")
		is := func(m *member) bool { return m.instance == instance }
		switch {
		case strings.HasSuffix(call.Method, "removeInstances"):
			members = slices.DeleteFunc(members, is)
		case scopeOf(instance) != scopeOf(group):
			return nil, invalid("The instance %s is in another zone", instance)
		case slices.ContainsFunc(members, is):
			return nil, refuse(400, "memberAlreadyExists", "The resource '%s' is already a member of '%s'", instance, group)
		default:
			members = append(members, &member{instance: instance})
		}
	}
	return c.operate(call, group, func() { c.members[group] = members }), nil
}
