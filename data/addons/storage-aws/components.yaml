- name: aws-ebs-csi-driver
  version: 1.63.0
  kind: image
  for: nodes
  user: "0:0"
  go:
    module: aws-ebs-csi-driver
    package: github.com/kubernetes-sigs/aws-ebs-csi-driver/cmd

- name: csi-provisioner
  version: 6.3.0
  kind: image
  for: masters
  user: "0:0"
  go:
    module: aws-ebs-csi-driver
    package: github.com/kubernetes-csi/external-provisioner/v6/cmd/csi-provisioner

- name: csi-resizer
  version: 2.2.0
  kind: image
  for: masters
  user: "0:0"
  go:
    module: aws-ebs-csi-driver
    package: github.com/kubernetes-csi/external-resizer/v2/cmd/csi-resizer

# Its releases are not Go modules, so this is a commit.
- name: csi-node-driver-registrar
  version: 1.3.1-0.20261123145223-94d9281501c9
  kind: image
  for: nodes
  user: "0:0"
  go:
    module: aws-ebs-csi-driver
    package: github.com/kubernetes-csi/node-driver-registrar/cmd/csi-node-driver-registrar
