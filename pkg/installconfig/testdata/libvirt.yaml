apiVersion: v1
baseDomain: example.com
metadata: {name: demo}
platform:
  libvirt:
    URI: qemu+ssh://user:hunter2@host.example.com/system
    network: {if: demo0}
    defaultMachinePlatform: {vcpus: 2, memoryMiB: 4096, diskGiB: 20}
