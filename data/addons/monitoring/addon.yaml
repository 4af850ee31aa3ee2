probe:
  readyPods:
    - {namespace: openshift-monitoring, selector: k8s-app=node-exporter}
    - {namespace: openshift-monitoring, selector: k8s-app=prometheus}
  # Prometheus, Alertmanager and kube-state-metrics.
  forwarded:
    - {namespace: openshift-monitoring, selector: k8s-app=prometheus, port: 9090, path: /-/ready}
    - {namespace: openshift-monitoring, selector: k8s-app=prometheus, port: 9093, path: /-/ready}
    - {namespace: openshift-monitoring, selector: k8s-app=prometheus, port: 8080, path: /healthz}
