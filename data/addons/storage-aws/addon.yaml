replaces: storage
platforms: [aws]
csi:
  driver: ebs.csi.aws.com
  socket: /run/ebs-csi/csi.sock
  reclaimParameters: {tagSpecification_1: "openshift-install/reclaim-policy={policy}"}
probe:
  list: {group: storage.k8s.io, version: v1, resource: storageclasses}
  readyPods:
    - {namespace: kube-system, selector: k8s-app=ebs-csi-controller}
    - {namespace: kube-system, selector: k8s-app=ebs-csi-node}
