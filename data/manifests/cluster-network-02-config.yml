# A record: the networks themselves are set in install-config.yaml.
apiVersion: config.openshift.io/v1
kind: Network
metadata:
  name: cluster
spec:
  networkType: {{ quote .NetworkType }}
  clusterNetwork:
    - cidr: {{ .Network.Pods }}
      hostPrefix: {{ .HostPrefix }}
  serviceNetwork:
    - {{ .Network.Services }}
