defaultOn: [none, aws, openstack, gcp, digitalocean]
suggestedOn: [local, libvirt, none, aws, openstack, gcp, digitalocean]
certificate: {namespace: openshift-ingress, secret: default-certificate, signer: ingress-ca, ownSigner: true, hosts: ["*.apps.{domain}", "*.apps.localhost"]}
probe:
  hostPort: {namespace: openshift-ingress, selector: k8s-app=traefik, port: 443}
