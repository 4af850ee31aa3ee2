{{- if .Has "storage" -}}
# The provisioner runs on a master. It makes and removes a volume's folder with a short-lived pod on the volume's node.
apiVersion: v1
kind: Namespace
metadata:
  name: local-path-storage
  labels: {pod-security.kubernetes.io/enforce: privileged}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: provisioner
  namespace: local-path-storage
---
# A node can act as any of its pods, so this account has no rights.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: helper
  namespace: local-path-storage
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: local-path-provisioner
rules:
  - apiGroups: [""]
    resources: [nodes, persistentvolumeclaims]
    verbs: [get, list, watch]
  # To let the scheduler choose again when a node cannot take a volume.
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [update]
  - apiGroups: [""]
    resources: [persistentvolumes]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: local-path-provisioner
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: local-path-provisioner
subjects:
  - kind: ServiceAccount
    name: provisioner
    namespace: local-path-storage
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: provisioner
  namespace: local-path-storage
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, create, delete]
  - apiGroups: [""]
    resources: [configmaps, pods/log]
    verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: provisioner
  namespace: local-path-storage
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: provisioner
subjects:
  - kind: ServiceAccount
    name: provisioner
    namespace: local-path-storage
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: local-path-config
  namespace: local-path-storage
data:
  config.json: |
    {
      "nodePathMap": [{"node": "DEFAULT_PATH_FOR_NON_LISTED_NODES", "paths": ["/var/lib/local-path-provisioner"]}],
      "setupCommand": "/volume-helper",
      "teardownCommand": "/volume-helper"
    }
  helperPod.yaml: |
    apiVersion: v1
    kind: Pod
    metadata: {name: helper}
    spec:
      priorityClassName: system-node-critical
      tolerations: [{operator: Exists}]
      # Where SELinux confines pods, this one still has to make folders on the node.
      securityContext: {seLinuxOptions: {type: spc_t}}
      containers:
        - name: helper-pod
          image: {{ quote (.Image "volume-helper") }}
          imagePullPolicy: IfNotPresent
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: local-path-provisioner
  namespace: local-path-storage
spec:
  replicas: 1
  selector:
    matchLabels: {k8s-app: local-path-provisioner}
  template:
    metadata:
      labels: {k8s-app: local-path-provisioner}
    spec:
      serviceAccountName: provisioner
      priorityClassName: system-cluster-critical
      nodeSelector: {node-role.kubernetes.io/master: ""}
      tolerations:
{{- range .MasterTaints }}
        - {key: {{ quote . }}, operator: Exists}
{{- end }}
        - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 10}
      containers:
        - name: provisioner
          image: {{ quote (.Image "local-path-provisioner") }}
          imagePullPolicy: IfNotPresent
          args:
            - start
            - --config=/etc/provisioner/config.json
            - --helper-pod-file=/etc/provisioner/helperPod.yaml
            - {{ quote (print "--helper-image=" (.Image "volume-helper")) }}
            - --service-account-name=helper
            - --namespace=local-path-storage
          resources:
            requests: {cpu: 10m, memory: 32Mi}
          livenessProbe:
            httpGet: {path: /health, port: 8080}
            initialDelaySeconds: 60
            timeoutSeconds: 5
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: config, mountPath: /etc/provisioner, readOnly: true}
      volumes:
        - name: config
          configMap: {name: local-path-config}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: local-path
  annotations:
    storageclass.kubernetes.io/is-default-class: "true"
    # Unlike hostPath volumes, these follow a pod's fsGroup.
    defaultVolumeType: local
provisioner: rancher.io/local-path
volumeBindingMode: WaitForFirstConsumer
reclaimPolicy: Delete
{{ end -}}
