# Every node routes to a Node's pod subnet, so only the controller manager may choose it.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: node-pod-subnet
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [nodes]}
  matchConditions:
    - name: from-a-node
      expression: has(request.userInfo.groups) && "system:nodes" in request.userInfo.groups
  validations:
    - message: a node may not choose its pod subnet
      expression: '!object.?spec.?podCIDR.hasValue() || oldObject != null && oldObject.?spec.?podCIDR.hasValue()'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: node-pod-subnet
spec:
  policyName: node-pod-subnet
  validationActions: [Deny]
---
# The masters remove the labels and taints that this annotation names, so a node that could write it could shed any taint.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: node-from-pool
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [nodes, nodes/status]}
  matchConditions:
    - name: from-a-node
      expression: has(request.userInfo.groups) && "system:nodes" in request.userInfo.groups
  validations:
    - message: a node may not change the record of its pool's labels and taints
      expression: >-
        object.metadata.?annotations[?"machine.openshift.io/from-pool"].orValue("") ==
        (oldObject == null ? "" : oldObject.metadata.?annotations[?"machine.openshift.io/from-pool"].orValue(""))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: node-from-pool
spec:
  policyName: node-from-pool
  validationActions: [Deny]
---
# A machine that traded its role token for a short-lived credential may ask for a node certificate.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: cluster-agent:joiners
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: system:node-bootstrapper
subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: cluster-agent:joiners
---
# kube-proxy and cluster-agent use kubelet's certificate, and need these beyond what kubelet does.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: cluster-agent:node
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list, watch]
  - apiGroups: [networking.k8s.io]
    resources: [servicecidrs]
    verbs: [list, watch]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]
{{- if .Network.BuiltIn }}
  # For NetworkPolicy.
  - apiGroups: [""]
    resources: [namespaces, pods]
    verbs: [list, watch]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [list, watch]
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: cluster-agent:node
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: cluster-agent:node
subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: system:nodes
---
# The API server reaches kubelets for logs and exec.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kube-apiserver:kubelet-client
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: system:kubelet-api-admin
subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: User
    name: kube-apiserver-kubelet-client
---
# A gateway on a machine of its own follows the Nodes as they come and go.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: cluster-agent:gateway
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: cluster-agent:gateway
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: cluster-agent:gateway
subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: User
    name: cluster-agent:gateway
