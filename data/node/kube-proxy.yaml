apiVersion: kubeproxy.config.k8s.io/v1alpha1
kind: KubeProxyConfiguration
clientConnection: {kubeconfig: /etc/cluster/kubelet.kubeconfig}
clusterCIDR: {{ .Network.Pods }}
mode: iptables
{{- if .SharedKernel }}
# The size of the connection table is the host's to set.
conntrack: {maxPerCore: 0}
{{- end }}
