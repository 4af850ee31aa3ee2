apiVersion: v1
baseDomain: example.com
metadata: {name: demo}
platform:
  none:
    releaseURL: https://files.example.com/release?signature=hunter2
    hosts:
    - {name: node-0, role: gpu, macAddress: 52-54-00-A1-9C-AE, installDisk: /dev/sda}
controlPlane:
  kubelet: {maxPods: 50, systemReserved: {cpu: 500m}, failSwapOn: false}
compute:
- name: worker
- name: gpu
  replicas: 0
  labels: {example.com/gpu: "", Tier: 1, tier: no}
  taints: [{key: gpu, effect: noschedule}]
  snippets: [gpu.ign]
networking:
  machineNetwork: [{cidr: 192.168.0.0/24}, {cidr: 192.168.1.0/24}]
  dnsDomain: lab.internal
  mtu: 1400
kubernetes:
  featureGates: {SomeGate: false}
  apiServer:
    oidc: {issuerURL: "https://id.example.com", clientID: kubernetes}
    runtimeConfig: {api/alpha: true}
    extraSANs: ["*.example.com", 192.0.2.1]
    extraArgs: {event-ttl: 2h}
addons: [metrics]
proxy:
  httpProxy: http://user:hunter2@proxy.example.com:3128
  httpsProxy: http://hunter2@proxy.example.com:3128
  noProxy: ".example.com, 10.0.0.0/8, registry:5000,"
imageDigestSources: [{source: docker.io, mirrors: ["mirror.example.com:5000/hub"]}]
pullSecret: '{"auths": {"example.com": {"username": "user", "password": "hunter2"}}}'
sshKey: |
  ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIGt6oMHjie+mZvJn29/YDSMW9tpypdvk/RFp3SZKpIaS a@example.com

  # the spare
  ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAu63a1U4lETU0AgKkfLwTDttpUB3SI2BNoDyrkv7tR3 b@example.com
additionalTrustBundle: |
  -----BEGIN CERTIFICATE-----
  MIIBejCCAR+gAwIBAgIUVVn2N6f0FGKhLTZb8kAPTtxmvuQwCgYIKoZIzj0EAwIw
  EjEQMA4GA1UEAwwHdGVzdC1jYTAeFw0yNjEyMjUxNjU1NTNaFw0zNjEyMjIxNjU1
  NTNaMBIxEDAOBgNVBAMMB3Rlc3QtY2EwWTATBgcqhkjOPQIBBggqhkjOPQMBBwNC
  AARq9Qpqt1cnWt0ZlzpxKln1eDhwBkXfNa1UC4eBO9ixw+phHystH7FH6n2lDRAt
  2TgbDY6PAGzJ3yfJpkcK4Osgo1MwUTAdBgNVHQ4EFgQUEeGKZfNwVEOZ96hPjwRq
  HgMLx4AwHwYDVR0jBBgwFoAUEeGKZfNwVEOZ96hPjwRqHgMLx4AwDwYDVR0TAQH/
  BAUwAwEB/zAKBggqhkjOPQQDAgNJADBGAiEAlT9KzeaPoebrmXy4/douHm9HsZeV
  8NNoSMr0p2AdMhcCIQCiDRsrS18qL0xm3NHk9DZUDRklmkH1Pc6zbmRmbELCEw==
  -----END CERTIFICATE-----
