package gcprig

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"
)

func (c *Cloud) dns(call Call) (Object, *Failure) {
	parts := strings.Split("dns/"+call.path, "/")
	zone := strings.Join(parts[:min(5, len(parts))], "/")
	if len(parts) >= 5 && c.store[zone] == nil {
		return nil, notFound(zone)
	}
	switch call.Method {
	case "dns.managedZones.create":
		return c.createZone(call.project, call.Body)
	case "dns.managedZones.get":
		return c.get(zone)
	case "dns.managedZones.patch", "dns.managedZones.update":
		maps.Copy(c.store[zone], call.Body)
		return Object{"id": c.nextID(), "status": "done"}, nil
	case "dns.managedZones.list":
		return page(call, "managedZones", c.children(zone)), nil
	case "dns.managedZones.delete":
		if len(c.children(zone+"/rrsets")) > 2 {
			return nil, refuse(http.StatusBadRequest, "containerNotEmpty", "The zone %s cannot be deleted because it is not empty", parts[4])
		}
		maps.DeleteFunc(c.store, func(path string, _ Object) bool { return strings.HasPrefix(path+"/", zone+"/") })
		return nil, nil
	case "dns.resourceRecordSets.list":
		return page(call, "rrsets", slices.DeleteFunc(c.children(zone+"/rrsets"), func(r Object) bool {
			return cmp.Or(call.query.Get("name"), r.Text("name")) != r.Text("name") || cmp.Or(call.query.Get("type"), r.Text("type")) != r.Text("type")
		})), nil
	case "dns.resourceRecordSets.delete":
		return Object{}, c.deleteRecord(zone, Object{"name": parts[6], "type": parts[7]})
	case "dns.changes.create":
		maps.Copy(call.Body, Object{"id": c.nextID(), "status": "pending"})
		c.operations[call.path+"/"+call.Body.Text("id")] = call.Body
		return call.Body, c.change(zone, call.Body)
	case "dns.changes.get":
		c.operations[call.path]["status"] = "done"
		return c.operations[call.path], nil
	}
	return c.unknown(call)
}

func recordPath(zone string, record Object) string {
	return zone + "/rrsets/" + record.Text("name") + " " + record.Text("type")
}

func (c *Cloud) createZone(project string, zone Object) (Object, *Failure) {
	const networkField = "privateVisibilityConfig.networks.networkUrl"
	collection, network := "dns/projects/"+project+"/managedZones", zone.Text(networkField)
	if network != "" && c.store[pathOf(network, project)] == nil {
		return nil, notFound(network)
	}
	for _, other := range c.children(collection) {
		if other.Text("name") == zone.Text("name") || network != "" && other.Text(networkField) == network && other.Text("dnsName") == zone.Text("dnsName") {
			return nil, refuse(http.StatusConflict, "alreadyExists", "The zone %s already exists", other.Text("name"))
		}
	}
	path := collection + "/" + zone.Text("name")
	maps.Copy(zone, Object{"id": c.nextID(), "creationTime": now(), "visibility": cmp.Or(zone.Text("visibility"), "public")})
	c.store[path] = zone
	for _, kind := range []string{"NS", "SOA"} {
		record := Object{"name": zone["dnsName"], "type": kind, "rrdatas": []any{"ns.example."}}
		c.store[recordPath(path, record)] = record
	}
	return zone, nil
}

func (c *Cloud) deleteRecord(zone string, record Object) *Failure {
	if record.Text("name") == c.store[zone].Text("dnsName") && (record.Text("type") == "NS" || record.Text("type") == "SOA") {
		return invalid("A zone must keep the NS and SOA records at its apex")
	}
	_, failure := c.get(recordPath(zone, record))
	delete(c.store, recordPath(zone, record))
	return failure
}

func (c *Cloud) change(zone string, change Object) *Failure {
	for _, record := range change.Objects("deletions") {
		if failure := c.deleteRecord(zone, record); failure != nil {
			return failure
		}
	}
	for _, record := range change.Objects("additions") {
		if !strings.HasSuffix("."+record.Text("name"), "."+c.store[zone].Text("dnsName")) {
			return invalid("The record %s is not in the zone", record.Text("name"))
		} else if c.store[recordPath(zone, record)] != nil {
			return refuse(http.StatusConflict, "alreadyExists", "The record %s already exists", record.Text("name"))
		}
		c.store[recordPath(zone, record)] = record
	}
	return nil
}
