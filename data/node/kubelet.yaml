apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication:
  anonymous: {enabled: false}
  webhook: {enabled: true}
  x509: {clientCAFile: /etc/cluster/pki/api-clients-ca.crt}
authorization: {mode: Webhook}
readOnlyPort: 0
rotateCertificates: true
serverTLSBootstrap: true
cgroupDriver: systemd
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
clusterDNS: [{{ .Network.DNSService }}]
clusterDomain: {{ quote .Network.DNSDomain }}
volumePluginDir: /var/lib/kubelet/volumeplugins
# For `gather cluster`.
enableSystemLogQuery: true
featureGates: {NodeLogQuery: true}
# Pods get no swap, but a machine may have some.
failSwapOn: false
# From 1.35, kubelet would refuse a machine that has cgroup v1.
failCgroupV1: false
{{- with .Taints }}
registerWithTaints:
{{- range . }}
  - {key: {{ quote .Key }}, value: {{ quote .Value }}, effect: {{ .Effect }}}
{{- end }}
{{- end }}
