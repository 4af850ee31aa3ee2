- name: metrics-server
  version: 0.8.1
  kind: image
  for: masters
  user: "65532:65532"
  go:
    module: metrics-server
    package: sigs.k8s.io/metrics-server/cmd/metrics-server
