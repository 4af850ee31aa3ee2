# cluster-agent takes the masters' taint off while mastersSchedulable is true.
apiVersion: config.openshift.io/v1
kind: Scheduler
metadata:
  name: cluster
spec:
  mastersSchedulable: {{ eq .Workers 0 }}
