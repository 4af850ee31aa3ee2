# A record of where the cluster runs.
apiVersion: config.openshift.io/v1
kind: Infrastructure
metadata:
  name: cluster
status:
  infrastructureName: {{ quote .InfraID }}
  platform: {{ quote .Platform }}
  apiServerURL: {{ printf "https://api.%s:6443" .ClusterDomain | quote }}
  apiServerInternalURI: {{ printf "https://api-int.%s:6443" .ClusterDomain | quote }}
  controlPlaneTopology: {{ if gt .Masters 1 }}HighlyAvailable{{ else }}SingleReplica{{ end }}
