apiVersion: v1
baseDomain: cluster.test
metadata:
  name: demo
platform:
  libvirt: {}
