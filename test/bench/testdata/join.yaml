apiVersion: kubeadm.k8s.io/v1beta4
kind: JoinConfiguration
discovery:
  bootstrapToken: {apiServerEndpoint: "10.250.0.10:6443", token: aaaaaa.aaaaaaaaaaaaaaaa, unsafeSkipCAVerification: true}
nodeRegistration:
  name: {{ .Name }}
  criSocket: unix:///run/containerd/containerd.sock
  imagePullPolicy: Never
  ignorePreflightErrors: [all]
{{- if .Master }}
controlPlane:
  certificateKey: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
  localAPIEndpoint: {advertiseAddress: {{ .Address }}}
{{- end }}
