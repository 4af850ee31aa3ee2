# cluster-agent does the work once it has addresses, so there are no pods.
platforms: [local, libvirt, none, openstack]
suggestedOn: [local, libvirt]
needsAddresses: true
probe:
  nodes: {port: 9257, path: /announcer}
