- name: local-path-provisioner
  version: 0.0.37
  kind: image
  for: masters
  user: "65532:65532"
  go:
    module: local-path-provisioner
    package: github.com/rancher/local-path-provisioner

- name: volume-helper
  version: 1.0.0
  kind: image
  for: nodes
  user: "0:0"
  go:
    module: volume-helper
    package: volume-helper
