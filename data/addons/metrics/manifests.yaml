{{- if .Has "metrics" -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: metrics-server
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: system:metrics-server
rules:
  - apiGroups: [""]
    resources: [nodes/metrics]
    verbs: [get]
  - apiGroups: [""]
    resources: [nodes, pods]
    verbs: [get, list, watch]
  # What an extension server needs to know its callers.
  - apiGroups: [authentication.k8s.io, authorization.k8s.io]
    resources: [subjectaccessreviews, tokenreviews]
    verbs: [create]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [extension-apiserver-authentication]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: system:metrics-server
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: system:metrics-server
subjects:
  - kind: ServiceAccount
    name: metrics-server
    namespace: kube-system
---
# Whoever may see pods may see their usage.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: system:aggregated-metrics-reader
  labels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}
rules:
  - apiGroups: [metrics.k8s.io]
    resources: [nodes, pods]
    verbs: [get, list, watch]
---
# The certificates in this file are those of cluster {{ .InfraID }}.
apiVersion: v1
kind: ConfigMap
metadata:
  name: kubelet-ca
  namespace: kube-system
binaryData:
  kubelet-ca.crt: {{ .KubeletCA }}
---
# One on each master: while an aggregated API is down, namespaces cannot be deleted.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: metrics-server
  namespace: kube-system
spec:
  selector:
    matchLabels: {k8s-app: metrics-server}
  template:
    metadata:
      labels: {k8s-app: metrics-server}
    spec:
      serviceAccountName: metrics-server
      priorityClassName: system-cluster-critical
      nodeSelector: {node-role.kubernetes.io/master: ""}
      tolerations:
        - operator: Exists
      containers:
        - name: metrics-server
          image: {{ quote (.Image "metrics-server") }}
          imagePullPolicy: IfNotPresent
          args:
            - --secure-port=10250
            - --tls-cert-file=/etc/metrics/tls.crt
            - --tls-private-key-file=/etc/metrics/tls.key
            - --kubelet-certificate-authority=/etc/metrics/kubelet-ca.crt
            - --kubelet-preferred-address-types=InternalIP
            - --metric-resolution=15s
          ports:
            - {name: https, containerPort: 10250}
          resources:
            requests: {cpu: 50m, memory: 100Mi}
          readinessProbe:
            httpGet: {path: /readyz, port: https, scheme: HTTPS}
            periodSeconds: 2
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /livez, port: https, scheme: HTTPS}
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
            - {name: certificates, mountPath: /etc/metrics, readOnly: true}
      volumes:
        # cluster-agent issues the Secret.
        - name: certificates
          projected:
            sources:
              - configMap: {name: kubelet-ca}
              - secret: {name: metrics-server}
---
apiVersion: v1
kind: Service
metadata:
  name: metrics-server
  namespace: kube-system
  labels: {k8s-app: metrics-server}
spec:
  selector: {k8s-app: metrics-server}
  ports: [{name: https, port: 443, targetPort: https}]
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata:
  name: v1beta1.metrics.k8s.io
spec:
  group: metrics.k8s.io
  version: v1beta1
  groupPriorityMinimum: 100
  versionPriority: 100
  service: {name: metrics-server, namespace: kube-system}
  caBundle: {{ .APIServingCA }}
{{ end -}}
