# One version serves every minor: its one controller uses only Services, Nodes, Leases and Events.
- name: aws-cloud-controller-manager
  version: 1.34.4
  kind: image
  for: masters
  user: "65532:65532"
  go:
    module: cloud-provider-aws
    package: k8s.io/cloud-provider-aws/cmd/aws-cloud-controller-manager
