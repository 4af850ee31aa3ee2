# Who did what, and never what was said: bodies can hold secrets.
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  # These would push all else out of the log.
  - level: None
    nonResourceURLs: [/healthz*, /livez*, /readyz*, /metrics, /version]
  - level: None
    resources:
      - {group: coordination.k8s.io, resources: [leases]}
      - {group: events.k8s.io}
      - {group: "", resources: [events]}
  - level: None
    users: [system:apiserver, system:cluster-agent, system:kube-controller-manager, system:kube-scheduler]
    verbs: [get, list, watch]
  - level: Metadata
