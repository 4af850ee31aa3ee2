# Not on AWS, whose driver no installer carries by default: the wizard's config must work without Go.
suggestedOn: [local, libvirt, none, openstack, gcp, digitalocean]
probe:
  list: {group: storage.k8s.io, version: v1, resource: storageclasses}
  pods: {namespace: local-path-storage, selector: k8s-app=local-path-provisioner, port: 8080, path: /ready}
