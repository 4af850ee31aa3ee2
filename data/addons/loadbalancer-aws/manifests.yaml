{{- if .Has "loadbalancer-aws" -}}
apiVersion: v1
kind: ServiceAccount
metadata: {name: aws-cloud-controller-manager, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: aws-cloud-controller-manager}
rules:
  - {apiGroups: [""], resources: [nodes, services], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [services, services/status], verbs: [patch, update]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: aws-cloud-controller-manager}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: aws-cloud-controller-manager}
subjects: [{kind: ServiceAccount, name: aws-cloud-controller-manager, namespace: kube-system}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: aws-cloud-controller-manager, namespace: kube-system}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [cloud-controller-manager], verbs: [get, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: aws-cloud-controller-manager, namespace: kube-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: aws-cloud-controller-manager}
subjects: [{kind: ServiceAccount, name: aws-cloud-controller-manager, namespace: kube-system}]
---
apiVersion: v1
kind: Secret
metadata: {name: aws-cloud-controller-manager, namespace: kube-system}
stringData:
  AWS_REGION: {{ quote .Settings.AWS.Region }}
  SSL_CERT_DIR: /trust
{{- range .Settings.AWS.ServiceEndpoints }}
{{- if eq .Name "ec2" }}
  AWS_ENDPOINT_URL_EC2: {{ quote .URL }}
{{- else if eq .Name "elasticloadbalancing" }}
  AWS_ENDPOINT_URL_ELASTIC_LOAD_BALANCING: {{ quote .URL }}
  AWS_ENDPOINT_URL_ELASTIC_LOAD_BALANCING_V2: {{ quote .URL }}
{{- end }}
{{- end }}
{{- with .Proxy }}
  https_proxy: {{ quote .HTTPSProxy }}
  no_proxy: {{ quote (print $.Network.Services "," .NoProxy) }}
{{- end }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: aws-cloud-controller-manager, namespace: kube-system}
data:
  cloud.conf: |
    [Global]
    Region = {{ .Settings.AWS.Region }}
    KubernetesClusterID = {{ .InfraID }}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: aws-cloud-controller-manager, namespace: kube-system}
spec:
  selector:
    matchLabels: {k8s-app: aws-cloud-controller-manager}
  template:
    metadata:
      labels: {k8s-app: aws-cloud-controller-manager}
    spec:
      serviceAccountName: aws-cloud-controller-manager
      priorityClassName: system-cluster-critical
      # Only the masters' role has the rights, and only their own network reaches its credentials.
      nodeSelector: {node-role.kubernetes.io/master: ""}
      hostNetwork: true
      tolerations: [{operator: Exists}]
      securityContext:
        seLinuxOptions: {type: spc_t}
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: controller
          image: {{ quote (.Image "aws-cloud-controller-manager") }}
          imagePullPolicy: IfNotPresent
          args:
            - --cloud-provider=aws
            - --cloud-config=/etc/cloud/cloud.conf
            - --cluster-name={{ .InfraID }}
            # Nodes know their instances without it, and the pod network needs no routes.
            - --controllers=service-lb-controller
            - --configure-cloud-routes=false
            - --bind-address=127.0.0.1
            - --authentication-skip-lookup
          envFrom:
            - secretRef: {name: aws-cloud-controller-manager}
            - secretRef: {name: aws-environment, optional: true}
          resources:
            requests: {cpu: 20m, memory: 64Mi}
          readinessProbe:
            httpGet: {scheme: HTTPS, host: 127.0.0.1, port: 10258, path: /healthz}
            periodSeconds: 5
            timeoutSeconds: 5
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: config, mountPath: /etc/cloud, readOnly: true}
            - {name: certificates, mountPath: /etc/ssl/certs, readOnly: true}
            - {name: pki, mountPath: /etc/pki, readOnly: true}
            - {name: share, mountPath: /usr/share, readOnly: true}
            - {name: trust, mountPath: /trust, readOnly: true}
      volumes:
        - {name: config, configMap: {name: aws-cloud-controller-manager}}
        # The image has no CAs. The node's are in the first of these, or linked from it to the next two.
        - {name: certificates, hostPath: {path: /etc/ssl/certs}}
        - {name: pki, hostPath: {path: /etc/pki, type: DirectoryOrCreate}}
        - {name: share, hostPath: {path: /usr/share}}
        - {name: trust, hostPath: {path: /etc/cluster/trust, type: DirectoryOrCreate}}
{{ end -}}
