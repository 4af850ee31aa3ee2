# A record of the domain under which applications are served.
apiVersion: config.openshift.io/v1
kind: Ingress
metadata:
  name: cluster
spec:
  domain: {{ printf "apps.%s" .ClusterDomain | quote }}
