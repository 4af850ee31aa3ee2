package preflight

import "slices"

type permissionGroup struct {
	title string
	// inHost is set on what a shared VPC needs in its host project.
	inHost, newNetwork, optional bool
	permissions                  []string
}

// permissionGroups are what the check asks for. A test writes them into docs/gcp-permissions.md.
var permissionGroups = []permissionGroup{
	{title: "Machines, balancers and the bootstrap bucket", permissions: slices.Concat(
		of("compute.addresses", "create", "createInternal", "delete", "deleteInternal", "get", "list", "setLabels", "use", "useInternal"),
		of("compute.disks", "create", "delete", "get", "list", "setLabels"),
		of("compute.forwardingRules", "create", "delete", "get", "list", "setLabels", "update"),
		of("compute.instanceGroupManagers", "create", "delete", "get", "list", "update", "use"),
		of("compute.instanceGroups", "create", "delete", "get", "list", "update", "use"),
		of("compute.instanceTemplates", "create", "delete", "get", "list", "useReadOnly"),
		of("compute.instances", "create", "delete", "get", "list", "setLabels", "setMetadata", "setServiceAccount", "setTags", "start", "stop", "use"),
		of("compute.regionBackendServices", "create", "delete", "get", "list", "update", "use"),
		of("compute.regionHealthChecks", "create", "delete", "get", "list", "update", "useReadOnly"),
		of("compute", "regionOperations.get", "zoneOperations.get", "globalOperations.get", "machineTypes.get", "regions.get", "zones.get"),
		of("iam.serviceAccounts", "actAs", "create", "delete", "get", "list"),
		of("storage.buckets", "create", "delete", "list"),
	)},
	{title: "Listing all that a cluster could own", permissions: slices.Concat(
		of("compute", "backendServices.list", "firewalls.list", "healthChecks.list", "networks.list", "routers.list", "subnetworks.list"),
		of("dns", "managedZones.list"),
	)},
	{title: "Using the network, firewall rules and DNS", inHost: true, permissions: slices.Concat(
		of("compute.firewalls", "create", "delete", "get", "list", "update"),
		of("compute.networks", "get", "updatePolicy", "use"),
		of("compute.subnetworks", "get", "use", "useExternalIp"),
		of("compute", "globalOperations.get"),
		of("dns", "changes.create", "changes.get", "networks.bindPrivateDNSZone"),
		of("dns.managedZones", "create", "delete", "get", "list", "update"),
		of("dns.resourceRecordSets", "create", "delete", "list", "update"),
	)},
	{title: "Making a network", newNetwork: true, permissions: slices.Concat(
		of("compute.networks", "create", "delete"),
		of("compute.routers", "create", "delete", "get", "update"),
		of("compute.subnetworks", "create", "delete"),
	)},
	// An owner has these through each bucket's own bindings, and not on the project.
	{title: "The files in the bootstrap bucket", optional: true, permissions: of("storage.objects", "create", "delete", "get", "list")},
	{title: "A quota project, the wizard, an image of your own, and checks that warn without them", optional: true, permissions: slices.Concat(
		of("compute", "acceleratorTypes.get", "images.get", "images.useReadOnly", "projects.get", "regions.list"),
		of("serviceusage", "services.get", "services.use"),
	)},
}

func of(prefix string, names ...string) (permissions []string) {
	for _, name := range names {
		permissions = append(permissions, prefix+"."+name)
	}
	return permissions
}
