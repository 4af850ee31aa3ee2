# A gateway on a machine of its own gives these public keys to the user core. They come from the install-config's sshKey.
apiVersion: v1
kind: ConfigMap
metadata:
  name: ssh-keys
  namespace: kube-system
data:
  authorized_keys: {{ quote .SSHKeys }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: cluster-agent:gateway
  namespace: kube-system
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [ssh-keys]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: cluster-agent:gateway
  namespace: kube-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: cluster-agent:gateway
subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: User
    name: cluster-agent:gateway
