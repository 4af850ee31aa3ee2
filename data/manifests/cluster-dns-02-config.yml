# A record: the domain itself is set in install-config.yaml.
apiVersion: config.openshift.io/v1
kind: DNS
metadata:
  name: cluster
spec:
  baseDomain: {{ quote .ClusterDomain }}
