# A record of the install-config, without its secrets.
apiVersion: v1
kind: ConfigMap
metadata:
  name: cluster-config-v1
  namespace: kube-system
data:
  install-config: |
{{ .InstallConfig | indent 4 }}
