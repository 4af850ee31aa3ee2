certificate: {namespace: kube-system, secret: metrics-server, signer: api-serving-ca, hosts: [metrics-server.kube-system.svc]}
probe:
  # What `kubectl top nodes` asks.
  list: {group: metrics.k8s.io, version: v1beta1, resource: nodes}
