{{- if .Has "ingress" -}}
# Traefik must read every Secret, and a node can act as any of its pods. So it routes on the masters only, as the
# DaemonSet router. The DaemonSet traefik has no rights, and passes each node's ports 80 and 443 to the routers.
#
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
automountServiceAccountToken: false
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: router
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
    name: router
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
  name: router
  namespace: openshift-ingress
spec:
  selector:
    matchLabels: {k8s-app: router}
  updateStrategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  template:
    metadata:
      labels: {k8s-app: router}
    spec:
      serviceAccountName: router
      priorityClassName: system-cluster-critical
      nodeSelector: {node-role.kubernetes.io/master: ""}
      tolerations:
        - operator: Exists
      containers:
        - name: traefik
          image: {{ quote (.Image "traefik") }}
          imagePullPolicy: IfNotPresent
          args:
            - --entryPoints.web.address=:8000
            - --entryPoints.web.asDefault
            - --entryPoints.web.proxyProtocol.trustedIPs={{ .Network.Pods }}
            - --entryPoints.websecure.address=:8443
            - --entryPoints.websecure.asDefault
            - --entryPoints.websecure.http.tls
            - --entryPoints.websecure.proxyProtocol.trustedIPs={{ .Network.Pods }}
            - --entryPoints.traefik.address=:8080
            - --ping
            - --metrics.prometheus
            - --providers.file.directory=/etc/ingress
            - --providers.kubernetesIngress
            - --providers.kubernetesIngress.ingressEndpoint.hostname=router.apps.{{ .ClusterDomain }}
            - --global.checkNewVersion=false
            - --global.sendAnonymousUsage=false
          ports:
            - {name: http, containerPort: 8000}
            - {name: https, containerPort: 8443}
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
---
# With no cluster IP the name lists every router, and a connection that one does not take within 2 seconds goes to the next.
apiVersion: v1
kind: Service
metadata:
  name: router
  namespace: openshift-ingress
  labels: {k8s-app: router}
spec:
  clusterIP: None
  selector: {k8s-app: router}
  ports:
    - {name: http, port: 8000}
    - {name: https, port: 8443}
    - {name: metrics, port: 8080}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: forwarding
  namespace: openshift-ingress
data:
  {{- $routers := printf "router.openshift-ingress.svc.%s." .Network.DNSDomain }}
  forwarding.yaml: |
    tcp:
      routers:
        web: {entryPoints: [web], rule: HostSNI(`*`), service: web}
        websecure: {entryPoints: [websecure], rule: HostSNI(`*`), service: websecure}
        ready: {entryPoints: [ready], rule: HostSNI(`*`), service: ready}
      services:
        web:
          loadBalancer: {serversTransport: withClientAddress, servers: [{address: "{{ $routers }}:8000"}]}
        websecure:
          loadBalancer: {serversTransport: withClientAddress, servers: [{address: "{{ $routers }}:8443"}]}
        ready:
          loadBalancer: {serversTransport: plain, servers: [{address: "{{ $routers }}:8080"}]}
      serversTransports:
        withClientAddress: {dialTimeout: 6s, proxyProtocol: {version: 2}}
        plain: {dialTimeout: 6s}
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
      # A lost master's CoreDNS gets queries until its Node is NotReady.
      dnsConfig:
        options: [{name: timeout, value: "1"}, {name: attempts, value: "5"}]
      tolerations:
        - {key: node-role.kubernetes.io/control-plane, operator: Exists}
        - {key: node-role.kubernetes.io/master, operator: Exists}
      containers:
        - name: traefik
          image: {{ quote (.Image "traefik") }}
          imagePullPolicy: IfNotPresent
          args:
            - --entryPoints.web.address=:8000
            - --entryPoints.websecure.address=:8443
            - --entryPoints.ready.address=:8081
            - --entryPoints.traefik.address=:8080
            - --ping
            - --metrics.prometheus
            - --providers.file.directory=/etc/forwarding
            - --global.checkNewVersion=false
            - --global.sendAnonymousUsage=false
          ports:
            - {name: http, containerPort: 8000, hostPort: 80}
            - {name: https, containerPort: 8443, hostPort: 443}
            - {name: metrics, containerPort: 8080}
          resources:
            requests: {cpu: 50m, memory: 50Mi}
          # A router answers this, so an update stops at the first node that reaches none.
          readinessProbe:
            httpGet: {path: /ping, port: 8081}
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
            - {name: forwarding, mountPath: /etc/forwarding, readOnly: true}
            - {name: loader, mountPath: /lib64/ld-linux-x86-64.so.2, readOnly: true}
      volumes:
        - name: forwarding
          configMap: {name: forwarding}
        - name: loader
          hostPath: {path: /lib64/ld-linux-x86-64.so.2, type: File}
{{ end -}}
