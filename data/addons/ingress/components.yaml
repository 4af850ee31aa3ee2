- name: traefik
  version: 3.7.1
  kind: image
  for: nodes
  strip: true
  user: "65532:65532"
  conda:
    package: traefik
    build: h1266ff2_0
    sha256: d7c2a9516e14603c86653449dbca21a8cdad7169c6a434d2178be9d36f81f158
  downloads:
    linux/amd64:
      url: https://github.com/traefik/traefik/releases/download/v3.7.1/traefik_v3.7.1_linux_amd64.tar.gz
      sums: https://github.com/traefik/traefik/releases/download/v3.7.1/traefik_v3.7.1_checksums.txt
