# auth/kubeadmin-password, as a bearer token. Deleting the Secret revokes it.
apiVersion: v1
kind: Secret
metadata:
  name: bootstrap-token-{{ .KubeadminID }}
  namespace: kube-system
type: bootstrap.kubernetes.io/token
stringData:
  token-id: {{ quote .KubeadminID }}
  token-secret: {{ quote .KubeadminSecret }}
  usage-bootstrap-authentication: "true"
  auth-extra-groups: system:bootstrappers:kubeadmin
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kubeadmin
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: cluster-admin
subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: system:bootstrappers:kubeadmin
