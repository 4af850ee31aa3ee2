apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusterversions.config.openshift.io
spec:
  group: config.openshift.io
  scope: Cluster
  names: {kind: ClusterVersion, plural: clusterversions, singular: clusterversion}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
      additionalPrinterColumns:
        - {name: Version, type: string, jsonPath: '.status.history[?(@.state=="Completed")].version'}
        - {name: Available, type: string, jsonPath: '.status.conditions[?(@.type=="Available")].status'}
        - {name: Progressing, type: string, jsonPath: '.status.conditions[?(@.type=="Progressing")].status'}
        - {name: Since, type: date, jsonPath: '.status.conditions[?(@.type=="Progressing")].lastTransitionTime'}
        - {name: Status, type: string, jsonPath: '.status.conditions[?(@.type=="Progressing")].message'}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusteroperators.config.openshift.io
spec:
  group: config.openshift.io
  scope: Cluster
  names: {kind: ClusterOperator, plural: clusteroperators, singular: clusteroperator, shortNames: [co]}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
      additionalPrinterColumns:
        - {name: Version, type: string, jsonPath: '.status.versions[?(@.name=="operator")].version'}
        - {name: Available, type: string, jsonPath: '.status.conditions[?(@.type=="Available")].status'}
        - {name: Progressing, type: string, jsonPath: '.status.conditions[?(@.type=="Progressing")].status'}
        - {name: Degraded, type: string, jsonPath: '.status.conditions[?(@.type=="Degraded")].status'}
        - {name: Since, type: date, jsonPath: '.status.conditions[?(@.type=="Available")].lastTransitionTime'}
        - {name: Message, type: string, jsonPath: '.status.conditions[?(@.type=="Available")].message'}
{{- template "record" "DNS dnses" }}
{{- template "record" "Infrastructure infrastructures" }}
{{- template "record" "Ingress ingresses" }}
{{- template "record" "Network networks" }}
{{- template "record" "Scheduler schedulers" }}

{{- define "record" }}
{{- $kind := index (fields .) 0 }}
{{- $plural := index (fields .) 1 }}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: {{ $plural }}.config.openshift.io
spec:
  group: config.openshift.io
  scope: Cluster
  names: {kind: {{ $kind }}, plural: {{ $plural }}}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
{{- end }}
