{{- if .Has "storage-aws" -}}
# The masters' agents attach the volumes, through the controller's socket.
apiVersion: v1
kind: ServiceAccount
metadata: {name: ebs-csi-controller, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: ebs-csi-controller}
rules:
  - {apiGroups: [""], resources: [nodes, pods], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [persistentvolumes], verbs: [get, list, watch, create, patch, update, delete]}
  - {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [get, list, watch, patch, update]}
  - {apiGroups: [""], resources: [persistentvolumeclaims/status], verbs: [patch]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch, update]}
  - {apiGroups: [storage.k8s.io], resources: [storageclasses, csinodes, volumeattachments, volumeattributesclasses], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: ebs-csi-controller}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: ebs-csi-controller}
subjects: [{kind: ServiceAccount, name: ebs-csi-controller, namespace: kube-system}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: ebs-csi-controller, namespace: kube-system}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [ebs-csi-aws-com, external-resizer-ebs-csi-aws-com], verbs: [get, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: ebs-csi-controller, namespace: kube-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ebs-csi-controller}
subjects: [{kind: ServiceAccount, name: ebs-csi-controller, namespace: kube-system}]
---
apiVersion: v1
kind: Secret
metadata: {name: ebs-csi-controller, namespace: kube-system}
stringData:
  AWS_REGION: {{ quote .Settings.AWS.Region }}
  SSL_CERT_DIR: /trust
{{- range .Settings.AWS.ServiceEndpoints }}
{{- if eq .Name "ec2" }}
  AWS_ENDPOINT_URL_EC2: {{ quote .URL }}
{{- end }}
{{- end }}
{{- with .Proxy }}
  https_proxy: {{ quote .HTTPSProxy }}
  no_proxy: {{ quote (print $.Network.Services "," .NoProxy) }}
{{- end }}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: ebs-csi-controller, namespace: kube-system}
spec:
  selector:
    matchLabels: {k8s-app: ebs-csi-controller}
  template:
    metadata:
      labels: {k8s-app: ebs-csi-controller}
    spec:
      serviceAccountName: ebs-csi-controller
      priorityClassName: system-cluster-critical
      # Only the masters' role has the rights, and only their own network reaches its credentials.
      nodeSelector: {node-role.kubernetes.io/master: ""}
      hostNetwork: true
      tolerations: [{operator: Exists}]
      securityContext:
        seLinuxOptions: {type: spc_t}
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: driver
          image: {{ quote (.Image "aws-ebs-csi-driver") }}
          imagePullPolicy: IfNotPresent
          args:
            - controller
            - --endpoint=unix:///csi/csi.sock
            - --k8s-tag-cluster-id={{ .InfraID }}
            # Destroy spares a volume until an agent has changed this to Delete.
            - --extra-tags=openshift-install/reclaim-policy=Unknown
          envFrom:
            - secretRef: {name: ebs-csi-controller}
            - secretRef: {name: aws-environment, optional: true}
          resources:
            requests: {cpu: 10m, memory: 48Mi}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: socket, mountPath: /csi}
            - {name: certificates, mountPath: /etc/ssl/certs, readOnly: true}
            - {name: pki, mountPath: /etc/pki, readOnly: true}
            - {name: share, mountPath: /usr/share, readOnly: true}
            - {name: trust, mountPath: /trust, readOnly: true}
        - name: provisioner
          image: {{ quote (.Image "csi-provisioner") }}
          imagePullPolicy: IfNotPresent
          args:
            - --csi-address=/csi/csi.sock
            - --timeout=60s
            - --leader-election
            - --leader-election-namespace=kube-system
            - --http-endpoint=127.0.0.1:10261
            - --extra-create-metadata
            - --default-fstype=ext4
          resources:
            requests: {cpu: 10m, memory: 32Mi}
          readinessProbe:
            httpGet: {host: 127.0.0.1, port: 10261, path: /healthz/leader-election}
            periodSeconds: 5
            timeoutSeconds: 5
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts: [{name: socket, mountPath: /csi}]
        - name: resizer
          image: {{ quote (.Image "csi-resizer") }}
          imagePullPolicy: IfNotPresent
          args:
            - --csi-address=/csi/csi.sock
            - --timeout=60s
            - --leader-election
            - --leader-election-namespace=kube-system
            - --http-endpoint=127.0.0.1:10262
            - --handle-volume-inuse-error=false
          resources:
            requests: {cpu: 10m, memory: 32Mi}
          readinessProbe:
            httpGet: {host: 127.0.0.1, port: 10262, path: /healthz/leader-election}
            periodSeconds: 5
            timeoutSeconds: 5
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts: [{name: socket, mountPath: /csi}]
      volumes:
        - {name: socket, hostPath: {path: /run/ebs-csi, type: DirectoryOrCreate}}
        # The image has no CAs. The node's are in the first of these, or linked from it to the next two.
        - {name: certificates, hostPath: {path: /etc/ssl/certs}}
        - {name: pki, hostPath: {path: /etc/pki, type: DirectoryOrCreate}}
        - {name: share, hostPath: {path: /usr/share}}
        - {name: trust, hostPath: {path: /etc/cluster/trust, type: DirectoryOrCreate}}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: ebs-csi-node, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: ebs-csi-node}
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: ebs-csi-node}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: ebs-csi-node}
subjects: [{kind: ServiceAccount, name: ebs-csi-node, namespace: kube-system}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: ebs-csi-node, namespace: kube-system}
spec:
  selector:
    matchLabels: {k8s-app: ebs-csi-node}
  template:
    metadata:
      labels: {k8s-app: ebs-csi-node}
    spec:
      serviceAccountName: ebs-csi-node
      priorityClassName: system-node-critical
      tolerations: [{operator: Exists}]
      containers:
        - name: driver
          image: {{ quote (.Image "aws-ebs-csi-driver") }}
          imagePullPolicy: IfNotPresent
          args: [node, "--endpoint=unix:///csi/csi.sock", --metadata-sources=kubernetes]
          env:
            - {name: CSI_NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            - {name: AWS_EC2_METADATA_DISABLED, value: "true"}
            - {name: PATH, value: "/usr/sbin:/usr/bin"}
          resources:
            requests: {cpu: 10m, memory: 32Mi}
          securityContext: {privileged: true}
          volumeMounts:
            - {name: socket, mountPath: /csi}
            - {name: kubelet, mountPath: /var/lib/kubelet, mountPropagation: Bidirectional}
            - {name: dev, mountPath: /dev}
            - {name: usr, mountPath: /usr, readOnly: true}
            - {name: lib, mountPath: /lib, readOnly: true}
            - {name: lib64, mountPath: /lib64, readOnly: true}
        - name: registrar
          image: {{ quote (.Image "csi-node-driver-registrar") }}
          imagePullPolicy: IfNotPresent
          args:
            - --csi-address=/csi/csi.sock
            - --kubelet-registration-path=/var/lib/kubelet/plugins/ebs.csi.aws.com/csi.sock
            - --http-endpoint=:9809
          resources:
            requests: {cpu: 5m, memory: 16Mi}
          readinessProbe:
            httpGet: {port: 9809, path: /healthz}
            periodSeconds: 5
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seLinuxOptions: {type: spc_t}
          volumeMounts:
            - {name: socket, mountPath: /csi}
            - {name: registration, mountPath: /registration}
      volumes:
        - {name: socket, hostPath: {path: /var/lib/kubelet/plugins/ebs.csi.aws.com, type: DirectoryOrCreate}}
        - {name: registration, hostPath: {path: /var/lib/kubelet/plugins_registry, type: Directory}}
        - {name: kubelet, hostPath: {path: /var/lib/kubelet, type: Directory}}
        - {name: dev, hostPath: {path: /dev}}
        # The image holds only the driver, which runs the node's own mount, blkid and mkfs.
        - {name: usr, hostPath: {path: /usr}}
        - {name: lib, hostPath: {path: /lib}}
        - {name: lib64, hostPath: {path: /lib64}}
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: ebs.csi.aws.com}
spec: {attachRequired: true, fsGroupPolicy: File}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: gp3
  annotations: {storageclass.kubernetes.io/is-default-class: "true"}
provisioner: ebs.csi.aws.com
parameters: {type: gp3, encrypted: "true"}
volumeBindingMode: WaitForFirstConsumer
allowVolumeExpansion: true
reclaimPolicy: Delete
{{ end -}}
