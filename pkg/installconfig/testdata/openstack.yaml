apiVersion: v1
baseDomain: example.com
metadata: {name: demo}
platform:
  openstack:
    cloud: lab
    externalNetwork: public
    externalDNS: [192.0.2.53]
    apiFloatingIP: 192.0.2.10
    clusterOSImage: https://user:hunter2@images.example.com/os.qcow2
    defaultMachinePlatform: {type: m1.large}
controlPlane:
  platform:
    openstack:
      zones: [a, b]
      rootVolume: {size: 30, types: [fast, slow]}
