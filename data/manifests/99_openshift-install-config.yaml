# A record of what made the cluster.
apiVersion: v1
kind: ConfigMap
metadata:
  name: openshift-install
  namespace: kube-system
data:
  invoker: {{ quote .Invoker }}
  version: {{ quote .Version }}
