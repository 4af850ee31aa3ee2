{{- if .Has "monitoring" -}}
{{- $alertmanager := or .Monitoring.Alertmanager "{route: {receiver: nobody}, receivers: [{name: nobody}]}" -}}
apiVersion: v1
kind: Namespace
metadata:
  name: openshift-monitoring
  # node_exporter reads the host.
  labels: {pod-security.kubernetes.io/enforce: privileged}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: prometheus, namespace: openshift-monitoring}
---
# It can read no Secret and no ConfigMap, and change nothing.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "system:prometheus"}
rules:
  - apiGroups: [""]
    resources: [namespaces, nodes, persistentvolumeclaims, pods, services]
    verbs: [list, watch]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [daemonsets, deployments, statefulsets]
    verbs: [list, watch]
  - apiGroups: [batch]
    resources: [cronjobs, jobs]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [nodes/metrics]
    verbs: [get]
  - nonResourceURLs: [/metrics, /metrics/node]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: "system:prometheus"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:prometheus"}
subjects: [{kind: ServiceAccount, name: prometheus, namespace: openshift-monitoring}]
---
# The certificates in this file are those of cluster {{ .InfraID }}.
apiVersion: v1
kind: ConfigMap
metadata: {name: prometheus, namespace: openshift-monitoring}
binaryData:
  api-serving-ca.crt: {{ .APIServingCA }}
  kubelet-ca.crt: {{ .KubeletCA }}
data:
  prometheus.yaml: |
{{ .File "monitoring/prometheus.yaml" | indent 4 }}
  cluster.rules: |
{{ .File "monitoring/rules.yaml" | indent 4 }}
  user.rules: {{ quote .Monitoring.Rules }}
---
apiVersion: v1
kind: Secret
metadata: {name: alertmanager, namespace: openshift-monitoring}
stringData:
  alertmanager.yaml: {{ quote $alertmanager }}
{{- with .Proxy }}
  HTTPS_PROXY: {{ quote .HTTPSProxy }}
  HTTP_PROXY: {{ quote .HTTPProxy }}
  NO_PROXY: {{ quote .NoProxy }}
{{- end }}
---
{{- with .Monitoring.VolumeSize }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: prometheus, namespace: openshift-monitoring}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: {{ quote . }}}}
---
{{- end }}
# None of the three programs has a login, so they share a pod and listen only on its loopback address.
# The API's port forwarding is the way in. They run on a master, so that they outlive any worker.
apiVersion: apps/v1
kind: Deployment
metadata: {name: prometheus, namespace: openshift-monitoring}
spec:
  strategy: {type: Recreate}
  selector:
    matchLabels: {k8s-app: prometheus}
  template:
    metadata:
      labels: {k8s-app: prometheus}
      # Prometheus reads its files again by itself, and Alertmanager does not.
      annotations: {monitoring.openshift.io/alertmanager: {{ digest $alertmanager | quote }}}
    spec:
      serviceAccountName: prometheus
      priorityClassName: system-cluster-critical
      nodeSelector: {node-role.kubernetes.io/master: ""}
      tolerations:
{{- range .MasterTaints }}
        - {key: {{ quote . }}, operator: Exists}
{{- end }}
        - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 60}
        - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 60}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: prometheus
          image: {{ quote (.Image "prometheus") }}
          imagePullPolicy: IfNotPresent
          args:
            - --config.file=/etc/prometheus/prometheus.yaml
            - --config.auto-reload
            - --web.listen-address=127.0.0.1:9090
            - --storage.tsdb.path=/data
            - --storage.tsdb.retention.time={{ or .Monitoring.Retention "7d" }}
            # The disk may be etcd's too, and a node-local volume has no limit of its own.
            - --storage.tsdb.retention.size={{ or .Monitoring.VolumeSize "5Gi" | mebibytes 80 }}MB
          env: [{name: GOGC, value: "50"}]
          resources:
            requests: {cpu: 100m, memory: 250Mi}
          securityContext: &confined
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/prometheus, readOnly: true}
            - {name: data, mountPath: /data, subPath: prometheus}
        - name: alertmanager
          image: {{ quote (.Image "alertmanager") }}
          imagePullPolicy: IfNotPresent
          args:
            - --config.file=/etc/alertmanager/alertmanager.yaml
            - --web.listen-address=127.0.0.1:9093
            - --cluster.listen-address=
            - --storage.path=/data
          env:
            - {name: SSL_CERT_DIR, value: /trust}
{{- if .Proxy }}
{{- range fields "HTTPS_PROXY HTTP_PROXY NO_PROXY" }}
            - {name: {{ . }}, valueFrom: {secretKeyRef: {name: alertmanager, key: {{ . }}}}}
{{- end }}
{{- end }}
          resources:
            requests: {cpu: 10m, memory: 30Mi}
          securityContext: *confined
          volumeMounts:
            - {name: alertmanager, mountPath: /etc/alertmanager, readOnly: true}
            - {name: data, mountPath: /data, subPath: alertmanager}
            - {name: certificates, mountPath: /etc/ssl/certs, readOnly: true}
            - {name: pki, mountPath: /etc/pki, readOnly: true}
            - {name: share, mountPath: /usr/share, readOnly: true}
            - {name: trust, mountPath: /trust, readOnly: true}
        - name: kube-state-metrics
          image: {{ quote (.Image "kube-state-metrics") }}
          imagePullPolicy: IfNotPresent
          args:
            - --host=127.0.0.1
            - --telemetry-host=127.0.0.1
            - --resources=cronjobs,daemonsets,deployments,jobs,namespaces,nodes,persistentvolumeclaims,pods,statefulsets
          resources:
            requests: {cpu: 10m, memory: 30Mi}
          securityContext: *confined
      volumes:
        - {name: config, configMap: {name: prometheus}}
        - {name: alertmanager, secret: {secretName: alertmanager}}
        - name: data
{{- if .Monitoring.VolumeSize }}
          persistentVolumeClaim: {claimName: prometheus}
{{- else }}
          emptyDir: {}
{{- end }}
        # The image has no CAs. The node's are in the first of these, or linked from it to the next two.
        - {name: certificates, hostPath: {path: /etc/ssl/certs}}
        - {name: pki, hostPath: {path: /etc/pki, type: DirectoryOrCreate}}
        - {name: share, hostPath: {path: /usr/share}}
        - {name: trust, hostPath: {path: /etc/cluster/trust, type: DirectoryOrCreate}}
---
# cluster-agent passes its metrics on, over TLS, to whoever may read the API's.
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: node-exporter, namespace: openshift-monitoring}
spec:
  selector:
    matchLabels: {k8s-app: node-exporter}
  template:
    metadata:
      labels: {k8s-app: node-exporter}
    spec:
      automountServiceAccountToken: false
      priorityClassName: system-node-critical
      hostNetwork: true
      hostPID: true
      tolerations:
        - operator: Exists
      containers:
        - name: node-exporter
          image: {{ quote (.Image "node_exporter") }}
          imagePullPolicy: IfNotPresent
          args:
            - --web.listen-address=127.0.0.1:22628
            - --path.rootfs=/host
            - --collector.filesystem.mount-points-exclude=^/(boot|dev|etc|oem|proc|run|sys|usr|var/lib/(containerd|kubelet)/.+)($|/)
            - --collector.filesystem.fs-types-exclude=^(autofs|binfmt_misc|bpf|cgroup2?|configfs|debugfs|devpts|devtmpfs|fusectl|hugetlbfs|iso9660|mqueue|nsfs|proc|pstore|ramfs|securityfs|selinuxfs|squashfs|sysfs|tmpfs|tracefs)$
            - --collector.netdev.device-exclude=^veth
            - --collector.netclass.ignored-devices=^veth
          resources:
            requests: {cpu: 10m, memory: 20Mi}
          readinessProbe:
            httpGet: {host: 127.0.0.1, port: 22628, path: /}
            periodSeconds: 5
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: root, mountPath: /host, readOnly: true, mountPropagation: HostToContainer}
      volumes:
        - {name: root, hostPath: {path: /}}
{{ end -}}
