apiVersion: v1
baseDomain: cluster.test
metadata:
  name: demo
platform:
  libvirt: {}
kubernetes:
  controlPlaneTaint: control-plane
addons: [ingress, loadbalancer, storage]
