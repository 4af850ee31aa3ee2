{{- if .IngressImage -}}
# The labels are those by which NetworkPolicies written for OpenShift let ingress traffic in.
apiVersion: v1
kind: Namespace
metadata:
  name: openshift-ingress
  labels:
    network.openshift.io/policy-group: ingress
    policy-group.network.openshift.io/ingress: ""
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata:
  name: traefik
  annotations: {ingressclass.kubernetes.io/is-default-class: "true"}
spec:
  controller: traefik.io/ingress-controller
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: traefik
  namespace: openshift-ingress
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: system:traefik
rules:
  - apiGroups: [""]
    resources: [nodes, secrets, services]
    verbs: [get, list, watch]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list, watch]
  - apiGroups: [networking.k8s.io]
    resources: [ingressclasses, ingresses]
    verbs: [get, list, watch]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses/status]
    verbs: [update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: system:traefik
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: system:traefik
subjects:
  - kind: ServiceAccount
    name: traefik
    namespace: openshift-ingress
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: traefik
  namespace: openshift-ingress
data:
  certificate.yaml: |
    tls:
      stores:
        default:
          defaultCertificate: {certFile: /etc/ingress/tls.crt, keyFile: /etc/ingress/tls.key}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: traefik
  namespace: openshift-ingress
spec:
  selector:
    matchLabels: {k8s-app: traefik}
  template:
    metadata:
      labels: {k8s-app: traefik}
    spec:
      serviceAccountName: traefik
      priorityClassName: system-cluster-critical
      tolerations:
        - {key: node-role.kubernetes.io/master, operator: Exists}
      containers:
        - name: traefik
          image: {{ quote .IngressImage }}
          imagePullPolicy: IfNotPresent
          args:
            - --entryPoints.web.address=:8000
            - --entryPoints.web.asDefault
            - --entryPoints.websecure.address=:8443
            - --entryPoints.websecure.asDefault
            - --entryPoints.websecure.http.tls
            - --entryPoints.traefik.address=:8080
            - --ping
            - --metrics.prometheus
            - --providers.file.directory=/etc/ingress
            - --providers.kubernetesIngress
            - --providers.kubernetesIngress.ingressEndpoint.hostname=router.apps.{{ .ClusterDomain }}
            - --global.checkNewVersion=false
            - --global.sendAnonymousUsage=false
          ports:
            - {name: http, containerPort: 8000, hostPort: 80}
            - {name: https, containerPort: 8443, hostPort: 443}
            - {name: metrics, containerPort: 8080}
          resources:
            requests: {cpu: 50m, memory: 100Mi}
          readinessProbe:
            httpGet: {path: /ping, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /ping, port: metrics}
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
            - {name: config, mountPath: /etc/ingress, readOnly: true}
            - {name: loader, mountPath: /lib64/ld-linux-x86-64.so.2, readOnly: true}
      volumes:
        # In one folder with the settings, a renewed certificate makes Traefik read both again.
        # cluster-agent issues the Secret, unless you put your own there.
        - name: config
          projected:
            sources:
              - configMap: {name: traefik}
              - secret: {name: default-certificate}
        # The image holds only the program, and conda-forge's build of it is started by the ELF loader.
        - name: loader
          hostPath: {path: /lib64/ld-linux-x86-64.so.2, type: File}
{{ end -}}
