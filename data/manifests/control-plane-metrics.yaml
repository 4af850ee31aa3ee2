# For Prometheus. cluster-agent lists the masters as the endpoints of these Services.
apiVersion: v1
kind: Service
metadata:
  name: etcd
  namespace: kube-system
  labels: {k8s-app: etcd}
  annotations: {prometheus.io/scrape: "true", prometheus.io/scheme: https}
spec:
  clusterIP: None
  ports: [{name: metrics, port: 9979}]
---
apiVersion: v1
kind: Service
metadata:
  name: kube-controller-manager
  namespace: kube-system
  labels: {k8s-app: kube-controller-manager}
  annotations: {prometheus.io/scrape: "true", prometheus.io/scheme: https}
spec:
  clusterIP: None
  ports: [{name: metrics, port: 10257}]
---
apiVersion: v1
kind: Service
metadata:
  name: kube-scheduler
  namespace: kube-system
  labels: {k8s-app: kube-scheduler}
  annotations: {prometheus.io/scrape: "true", prometheus.io/scheme: https}
spec:
  clusterIP: None
  ports: [{name: metrics, port: 10259}]
