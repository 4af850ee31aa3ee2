apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
bootstrapTokens: [{token: aaaaaa.aaaaaaaaaaaaaaaa}]
certificateKey: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
localAPIEndpoint: {advertiseAddress: {{ .Address }}}
nodeRegistration:
  name: {{ .Name }}
  criSocket: unix:///run/containerd/containerd.sock
  imagePullPolicy: Never
  ignorePreflightErrors: [all]
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: v{{ .Kubernetes }}
controlPlaneEndpoint: {{ .Address }}:6443
encryptionAlgorithm: ECDSA-P256
certificatesDir: {{ .PKI }}
imageRepository: {{ .Repository }}
etcd: {local: {imageTag: v{{ .Etcd }}}}
dns: {imageTag: {{ .CoreDNS }}}
networking: {podSubnet: 10.244.0.0/16}
---
apiVersion: kubeproxy.config.k8s.io/v1alpha1
kind: KubeProxyConfiguration
conntrack: {maxPerCore: 0}
---
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
failSwapOn: false
