# The inputs of the release. docs/release.md explains the fields and how to
# change a version. cluster-agent is built with the installer and is not listed.
# The components of add-ons are in data/addons/*/components.yaml.

# The minor of a new directory, unless the installer carries another.
default: "1.34"

# Which versions go together, oldest first. A pin whose group is in no row goes with every minor.
minors:
  - supportEnds: "2026-06-28"
    versions: {kubernetes: 1.33.4, etcd: 3.6.17, containerd: 2.3.7, crictl: 1.37.0, coredns: 1.15.0, traefik: 3.7.1, metrics-server: 0.8.1}
  - supportEnds: "2026-10-27"
    versions: {kubernetes: 1.34.3, etcd: 3.6.17, containerd: 2.3.7, crictl: 1.37.0, coredns: 1.15.0, traefik: 3.7.1, metrics-server: 0.8.1}
  - supportEnds: "2027-02-28"
    versions: {kubernetes: 1.35.12, etcd: 3.6.17, containerd: 2.3.7, crictl: 1.37.0, coredns: 1.15.0, traefik: 3.7.1, metrics-server: 0.8.1}
  - supportEnds: "2027-06-28"
    versions: {kubernetes: 1.36.8, etcd: 3.6.17, containerd: 2.3.7, crictl: 1.37.0, coredns: 1.15.0, traefik: 3.7.1, metrics-server: 0.8.1}
    newKubeletFields: [memoryReservationPolicy, tlsCurvePreferences]

# The installer's Kubernetes libraries are newer than every minor, and know these too.
laterKubeletFields: [defaultPodSysctls]

# The variables through which a group's programs, where they are built from Go, learn their version.
stamps:
  kubernetes:
    k8s.io/component-base/version.gitVersion: v{version}
    k8s.io/component-base/version.gitMajor: "{major}"
    k8s.io/component-base/version.gitMinor: "{minor}"
    k8s.io/component-base/version.gitCommit: unknown
    k8s.io/client-go/pkg/version.gitVersion: v{version}
    k8s.io/client-go/pkg/version.gitMajor: "{major}"
    k8s.io/client-go/pkg/version.gitMinor: "{minor}"
    k8s.io/client-go/pkg/version.gitCommit: unknown
  containerd:
    github.com/containerd/containerd/v2/version.Version: v{version}
  prometheus:
    github.com/prometheus/common/version.Version: "{version}"
  alertmanager:
    github.com/prometheus/common/version.Version: "{version}"
  crictl:
    sigs.k8s.io/cri-tools/pkg/version.Version: v{version}

components:
  - name: kubelet
    group: kubernetes
    version: 1.34.3
    kind: program
    for: nodes
    conda:
      package: kubernetes-node
      build: h6950dcc_0
      sha256: 2ad870ad8534b0060053fae12b24bd7983ca093ab445e1f8effb52b5cf0690d7
    downloads:
      linux/amd64:
        url: https://dl.k8s.io/release/v1.34.3/bin/linux/amd64/kubelet
        sha256: 0e759f40bbc717c05227ae3994b77786f58f59ffa0137a34958c6b26fa5bcbbd

  - name: kube-proxy
    group: kubernetes
    version: 1.34.3
    kind: program
    for: nodes
    conda:
      package: kubernetes-node
      build: h6950dcc_0
      sha256: 0ce1b5dd2ecfbd9f83086f74545a3d4289d636254c23969f3ca88b5b7fe48558
    downloads:
      linux/amd64:
        url: https://dl.k8s.io/release/v1.34.3/bin/linux/amd64/kube-proxy
        sha256: ed3f8752b6183e6ee257bc5dd41b83685673bd3effe72cfef48723402634ad87

  - name: kube-apiserver
    group: kubernetes
    version: 1.34.3
    kind: program
    for: masters
    conda:
      package: kubernetes-server
      build: h6950dcc_0
      sha256: 05062aeefc3ba1cd7cf8cbd5c8a69f03655f3b034c35a61f3e2fddc20993e5bb
    downloads:
      linux/amd64:
        url: https://dl.k8s.io/release/v1.34.3/bin/linux/amd64/kube-apiserver
        sha256: 3f676e71f2c933bc7cabb771f7c8d1c07803fcf1475affc9844587d780baee24

  - name: kube-controller-manager
    group: kubernetes
    version: 1.34.3
    kind: program
    for: masters
    conda:
      package: kubernetes-server
      build: h6950dcc_0
      sha256: ad5d27036dbfc02ba7b512ff7e3b924e38702a2366ca0dc2628de195ef8d77d9
    downloads:
      linux/amd64:
        url: https://dl.k8s.io/release/v1.34.3/bin/linux/amd64/kube-controller-manager
        sha256: 17fcb41d1dd2217b104d3069aeec173475a2cf06c26e69582ea3971093114df8

  - name: kube-scheduler
    group: kubernetes
    version: 1.34.3
    kind: program
    for: masters
    conda:
      package: kubernetes-server
      build: h6950dcc_0
      sha256: 2a1ceda5d5bb23ff2c63c7a0fbd955bb5d4efa7446a0bf7170fbd07db63d86fa
    downloads:
      linux/amd64:
        url: https://dl.k8s.io/release/v1.34.3/bin/linux/amd64/kube-scheduler
        sha256: 0432f37ce0e55367dc291f6da8d5a81d0d8cdb0047d20dfefb8d795911852acd

  - name: etcd
    version: 3.6.17
    kind: program
    for: masters
    go:
      module: etcd
      package: etcd

  - name: containerd
    version: 2.3.7
    kind: program
    for: nodes
    go:
      module: containerd
      package: github.com/containerd/containerd/v2/cmd/containerd

  - name: containerd-shim-runc-v2
    group: containerd
    version: 2.3.7
    kind: program
    for: nodes
    go:
      module: containerd
      package: github.com/containerd/containerd/v2/cmd/containerd-shim-runc-v2

  - name: crictl
    version: 1.37.0
    kind: program
    for: nodes
    go:
      module: crictl
      package: sigs.k8s.io/cri-tools/cmd/crictl

  - name: bridge
    version: 1.9.1
    kind: cni
    for: nodes
    go:
      module: cni
      package: github.com/containernetworking/plugins/plugins/main/bridge

  - name: host-local
    version: 1.9.1
    kind: cni
    for: nodes
    go:
      module: cni
      package: github.com/containernetworking/plugins/plugins/ipam/host-local

  - name: portmap
    version: 1.9.1
    kind: cni
    for: nodes
    go:
      module: cni
      package: github.com/containernetworking/plugins/plugins/meta/portmap

  - name: loopback
    version: 1.9.1
    kind: cni
    for: nodes
    go:
      module: cni
      package: github.com/containernetworking/plugins/plugins/main/loopback

  - name: pause
    version: 1.0.0
    kind: image
    for: nodes
    user: "65535:65535"
    go:
      module: pause
      package: pause

  - name: coredns
    version: 1.15.0
    kind: image
    for: masters
    user: "65532:65532"
    go:
      module: coredns
      package: coredns

  - name: kubectl
    group: kubernetes
    version: 1.34.3
    kind: program
    for: host
    conda:
      package: kubernetes-client
      build: h6950dcc_0
      sha256: 2b517868691cbf8eb1d628969c6233f8d82ea30397e9ccac92d5cf680e8ea83a
    downloads:
      linux/amd64:
        url: https://dl.k8s.io/release/v1.34.3/bin/linux/amd64/kubectl
        sha256: ab60ca5f0fd60c1eb81b52909e67060e3ba0bd27e55a8ac147cbc2172ff14212
      linux/arm64:
        url: https://dl.k8s.io/release/v1.34.3/bin/linux/arm64/kubectl
        sha256: 46913a7aa0327f6cc2e1cc2775d53c4a2af5e52f7fd8dacbfbfd098e757f19e9
      darwin/amd64:
        url: https://dl.k8s.io/release/v1.34.3/bin/darwin/amd64/kubectl
        sha256: 657afbd0e653c4ce3af1b5a645a4eaba282cf8eb2bcda7191ff60866e50e4d7f
      darwin/arm64:
        url: https://dl.k8s.io/release/v1.34.3/bin/darwin/arm64/kubectl
        sha256: e51367d2107d605f4edd7c2fb25897b0c0695a7de1a9f9d04cd6c9356b890b14

  - name: kubelet
    group: kubernetes
    version: 1.33.4
    kind: program
    for: nodes
    conda:
      package: kubernetes-node
      build: hc050d84_0
      sha256: 57ca988830e37bf769d8e2bca2c9c8cc03d95ce210af40c0805e365548e209eb
    downloads:
      linux/amd64:
        url: https://dl.k8s.io/release/v1.33.4/bin/linux/amd64/kubelet
        sums: https://dl.k8s.io/release/v1.33.4/bin/linux/amd64/kubelet.sha256

  - name: kube-proxy
    group: kubernetes
    version: 1.33.4
    kind: program
    for: nodes
    conda:
      package: kubernetes-node
      build: hc050d84_0
      sha256: 88069fef26ece94104a9bbd245bd70835756d3a37d890e21002c20b76fe3cf27
    downloads:
      linux/amd64:
        url: https://dl.k8s.io/release/v1.33.4/bin/linux/amd64/kube-proxy
        sums: https://dl.k8s.io/release/v1.33.4/bin/linux/amd64/kube-proxy.sha256

  - name: kube-apiserver
    group: kubernetes
    version: 1.33.4
    kind: program
    for: masters
    conda:
      package: kubernetes-server
      build: hc050d84_0
      sha256: ff0a429383d27848e73f3dface3fe32c1dfa84c97145ce33e0b68d76778f466a
    downloads:
      linux/amd64:
        url: https://dl.k8s.io/release/v1.33.4/bin/linux/amd64/kube-apiserver
        sums: https://dl.k8s.io/release/v1.33.4/bin/linux/amd64/kube-apiserver.sha256

  - name: kube-controller-manager
    group: kubernetes
    version: 1.33.4
    kind: program
    for: masters
    conda:
      package: kubernetes-server
      build: hc050d84_0
      sha256: 0e1a2f53cd0f5e893813aec2242a548e6b330f8e564e69bdbe63e2a565ea59f9
    downloads:
      linux/amd64:
        url: https://dl.k8s.io/release/v1.33.4/bin/linux/amd64/kube-controller-manager
        sums: https://dl.k8s.io/release/v1.33.4/bin/linux/amd64/kube-controller-manager.sha256

  - name: kube-scheduler
    group: kubernetes
    version: 1.33.4
    kind: program
    for: masters
    conda:
      package: kubernetes-server
      build: hc050d84_0
      sha256: 1faee3c08e8ca135a2042461f3204e0b5d2df7d7280f2c1dd96b1150d2b99608
    downloads:
      linux/amd64:
        url: https://dl.k8s.io/release/v1.33.4/bin/linux/amd64/kube-scheduler
        sums: https://dl.k8s.io/release/v1.33.4/bin/linux/amd64/kube-scheduler.sha256

  - name: kubectl
    group: kubernetes
    version: 1.33.4
    kind: program
    for: host
    conda:
      package: kubernetes-client
      build: hc050d84_0
      sha256: 08052b2277ded15a57244de95b93529c35ffa434768de9a459da104cead6b54f
    downloads:
      linux/amd64:
        url: https://dl.k8s.io/release/v1.33.4/bin/linux/amd64/kubectl
        sums: https://dl.k8s.io/release/v1.33.4/bin/linux/amd64/kubectl.sha256
      linux/arm64:
        url: https://dl.k8s.io/release/v1.33.4/bin/linux/arm64/kubectl
        sums: https://dl.k8s.io/release/v1.33.4/bin/linux/arm64/kubectl.sha256
      darwin/amd64:
        url: https://dl.k8s.io/release/v1.33.4/bin/darwin/amd64/kubectl
        sums: https://dl.k8s.io/release/v1.33.4/bin/darwin/amd64/kubectl.sha256
      darwin/arm64:
        url: https://dl.k8s.io/release/v1.33.4/bin/darwin/arm64/kubectl
        sums: https://dl.k8s.io/release/v1.33.4/bin/darwin/arm64/kubectl.sha256

  - {name: kubelet, group: kubernetes, version: 1.35.12, kind: program, for: nodes, go: {module: kubernetes-1.35, package: k8s.io/kubernetes/cmd/kubelet}}
  - {name: kube-proxy, group: kubernetes, version: 1.35.12, kind: program, for: nodes, go: {module: kubernetes-1.35, package: k8s.io/kubernetes/cmd/kube-proxy}}
  - {name: kube-apiserver, group: kubernetes, version: 1.35.12, kind: program, for: masters, go: {module: kubernetes-1.35, package: k8s.io/kubernetes/cmd/kube-apiserver}}
  - {name: kube-controller-manager, group: kubernetes, version: 1.35.12, kind: program, for: masters, go: {module: kubernetes-1.35, package: k8s.io/kubernetes/cmd/kube-controller-manager}}
  - {name: kube-scheduler, group: kubernetes, version: 1.35.12, kind: program, for: masters, go: {module: kubernetes-1.35, package: k8s.io/kubernetes/cmd/kube-scheduler}}
  - {name: kubectl, group: kubernetes, version: 1.35.12, kind: program, for: host, go: {module: kubernetes-1.35, package: k8s.io/kubernetes/cmd/kubectl}}

  - {name: kubelet, group: kubernetes, version: 1.36.8, kind: program, for: nodes, go: {module: kubernetes-1.36, package: k8s.io/kubernetes/cmd/kubelet}}
  - {name: kube-proxy, group: kubernetes, version: 1.36.8, kind: program, for: nodes, go: {module: kubernetes-1.36, package: k8s.io/kubernetes/cmd/kube-proxy}}
  - {name: kube-apiserver, group: kubernetes, version: 1.36.8, kind: program, for: masters, go: {module: kubernetes-1.36, package: k8s.io/kubernetes/cmd/kube-apiserver}}
  - {name: kube-controller-manager, group: kubernetes, version: 1.36.8, kind: program, for: masters, go: {module: kubernetes-1.36, package: k8s.io/kubernetes/cmd/kube-controller-manager}}
  - {name: kube-scheduler, group: kubernetes, version: 1.36.8, kind: program, for: masters, go: {module: kubernetes-1.36, package: k8s.io/kubernetes/cmd/kube-scheduler}}
  - {name: kubectl, group: kubernetes, version: 1.36.8, kind: program, for: host, go: {module: kubernetes-1.36, package: k8s.io/kubernetes/cmd/kubectl}}

# Tools run on the host, and are assembled only when a platform asks for them.
tools:
  - name: tofu
    version: 1.11.5
    kind: tool
    for: host
    conda:
      package: opentofu
      build: ha770c72_0
      sha256: 3134ad6622c0075c5b2a85f1a329b55c843a21c7f7686b5f05aec829e8cf741a
    downloads:
      darwin/amd64:
        url: https://github.com/opentofu/opentofu/releases/download/v1.11.5/tofu_1.11.5_darwin_amd64.zip
        sha256: 511d2b9953971b686eea76e86b316e80b7187ad467edfc7e08f7ab05c225b075
      darwin/arm64:
        url: https://github.com/opentofu/opentofu/releases/download/v1.11.5/tofu_1.11.5_darwin_arm64.zip
        sha256: ce81702643dcdea497259b4de4639d9ee73746560683b9d2b778aae8f7d62827
      linux/amd64:
        url: https://github.com/opentofu/opentofu/releases/download/v1.11.5/tofu_1.11.5_linux_amd64.zip
        sha256: 901121681e751574d739de5208cad059eddf9bd739b575745cf9e3c961b28a13
      linux/arm64:
        url: https://github.com/opentofu/opentofu/releases/download/v1.11.5/tofu_1.11.5_linux_arm64.zip
        sha256: 1b79f8fe3cbf7ac0540507bb6bd0ecab1675c78393bbf492867eaabb79840eec

  - name: terraform-provider-aws
    version: 6.46.0
    kind: tool
    for: host
    provider: hashicorp/aws
    conda:
      package: terraform-provider-aws
      build: h520bb56_0
      path: plugins/registry.terraform.io/hashicorp/aws/6.46.0/linux_amd64/terraform-provider-aws_v6.46.0
      sha256: 4792910c48904c958e64ae651774ccfdce4000096482a30a91ca532a60f268fe

  - name: terraform-provider-google
    version: 7.33.0
    kind: tool
    for: host
    provider: hashicorp/google
    platform: gcp
    conda:
      package: terraform-provider-google
      build: h520bb56_0
      path: plugins/registry.terraform.io/hashicorp/google/7.33.0/linux_amd64/terraform-provider-google_v7.33.0
      sha256: 9ac2f1e22e4d5cf112cd2179dd7d2fe92ac073593f966a061aa19262a16ca58a

  - name: terraform-provider-openstack
    version: 3.4.0
    kind: tool
    for: host
    provider: terraform-provider-openstack/openstack
    go:
      module: openstack
      package: github.com/terraform-provider-openstack/terraform-provider-openstack/v3
