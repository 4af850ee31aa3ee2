package gcprig

import (
	"crypto/rand"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
)

// member is an instance in a group. The other fields are a managed group's.
type member struct {
	instance, template, action, target string
	failure                            *Failure
}

// ManagedInsert is the Call.Method by which a hook sees a managed group create an instance.
const ManagedInsert = "managed insert"

func (c *Cloud) completeGroup(target string, o Object) *Failure {
	policy := asObject(o["updatePolicy"])
	switch zones := len(o.Objects("distributionPolicy.zones")); {
	case len(o.Text("baseInstanceName")) > 58:
		return invalid("The base instance name is too long")
	case o["statefulPolicy"] != nil && (policy.Text("instanceRedistributionType") != "NONE" || policy.Text("replacementMethod") != "RECREATE"):
		return invalid("A stateful regional group must not redistribute, and must keep its instances' names")
	case policy.number("maxUnavailable.fixed") != 0 && policy.number("maxUnavailable.fixed") < zones:
		return invalid("maxUnavailable must be 0, or at least the number of zones")
	}
	group := scopeOf(target) + "/instanceGroups/" + path.Base(target)
	c.put(group, Object{"description": "This instance group is controlled by a regional instance group manager."})
	maps.Copy(o, Object{
		"instanceGroup": linkPrefix + group, "fingerprint": "AAAA", "listManagedInstancesResults": "PAGELESS",
		"status": parse(`{"isStable": true, "versionTarget": {"isReached": true}, "stateful": {"hasStatefulConfig": true, "perInstanceConfigs": {"allEffective": true}}}`),
	})
	return nil
}

func (c *Cloud) manage(call Call, verb, target string) (Object, *Failure) {
	group := pathOf(c.store[target].Text("instanceGroup"), "")
	switch verb {
	case "listManagedInstances":
		var all []Object
		for _, m := range c.members[group] {
			o := Object{
				"instance": linkPrefix + m.instance, "currentAction": m.action, "targetStatus": m.target,
				"instanceStatus": c.store[m.instance].Text("status"), "version": Object{"instanceTemplate": m.template},
			}
			if m.failure != nil {
				o["lastAttempt"] = Object{"errors": Object{"errors": []Object{{"code": m.failure.Reason, "message": m.failure.Message}}}}
			}
			all = append(all, o)
		}
		return page(call, "managedInstances", all), nil
	case "resize":
		size, _ := strconv.Atoi(call.query.Get("size"))
		size -= len(slices.DeleteFunc(slices.Clone(c.members[group]), func(m *member) bool { return m.target != "RUNNING" }))
		if size < 0 {
			return nil, c.violation("%s was made smaller by number, so Google would delete an instance of its own choice", target)
		}
		for range size {
			c.addMember(target, group)
		}
	case "deleteInstances", "stopInstances", "startInstances":
		for _, m := range c.members[group] {
			if slices.Contains(call.Body.Texts("instances"), linkPrefix+m.instance) {
				c.changeMember(m, verb)
			}
		}
	default:
		return c.unknown(call)
	}
	return c.operate(call, target, func() {}), nil
}

// changeMember ends after the operation does.
func (c *Cloud) changeMember(m *member, verb string) {
	end := func() { c.remove(m.instance) }
	switch m.action, m.target = "DELETING", "DELETED"; verb {
	case "stopInstances":
		m.action, m.target, end = "STOPPING", "STOPPED", func() { m.action = "NONE"; c.setStatus(m.instance, "TERMINATED") }
	case "startInstances":
		m.action, m.target, end = "STARTING", "RUNNING", func() { m.action = "NONE"; c.setStatus(m.instance, "RUNNING") }
	}
	c.later(func() { c.later(end) })
}

func (c *Cloud) addMember(manager, group string) {
	o := c.store[manager]
	zones := o.Objects("distributionPolicy.zones")
	zone := pathOf(zones[len(c.members[group])%len(zones)].Text("zone"), "")
	m := &member{
		instance: zone + "/instances/" + o.Text("baseInstanceName") + "-" + strings.ToLower(rand.Text()[:4]),
		template: o.Text("versions.instanceTemplate"), action: "CREATING", target: "RUNNING",
	}
	c.members[group] = append(c.members[group], m)
	var try func()
	try = func() {
		if m.action != "CREATING" || c.store[manager] == nil {
			return
		}
		if m.failure = c.launch(m, manager); m.failure != nil {
			c.later(try)
			return
		}
		m.action = "NONE"
	}
	c.later(try)
}

func (c *Cloud) launch(m *member, manager string) *Failure {
	o, zone := plain(c.store[pathOf(m.template, "")]["properties"]), scopeOf(m.instance)
	o["machineType"] = zone + "/machineTypes/" + o.Text("machineType")
	for _, gpu := range o.Objects("guestAccelerators") {
		gpu["acceleratorType"] = zone + "/acceleratorTypes/" + gpu.Text("acceleratorType")
	}
	metadata := asObject(o["metadata"])
	metadata["items"] = append(metadata["items"].([]any), Object{"key": "created-by", "value": "the group " + path.Base(manager)})
	if c.hook != nil {
		if failure := c.hook(Call{Method: ManagedInsert, Body: o}); failure != nil {
			return failure
		}
	}
	return c.create(m.instance, o)
}
