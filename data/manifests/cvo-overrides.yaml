# cluster-agent fills in the status; the install is complete when it says Available.
apiVersion: config.openshift.io/v1
kind: ClusterVersion
metadata:
  name: version
spec:
  clusterID: {{ quote .ClusterID }}
