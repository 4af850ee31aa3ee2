global:
  scrape_interval: 30s
  evaluation_interval: 30s
  keep_dropped_targets: 100
rule_files: [/etc/prometheus/*.rules]
alerting:
  alertmanagers: [{static_configs: [{targets: ["127.0.0.1:9093"]}]}]

scrape_configs:
  - job_name: prometheus
    static_configs: [{targets: ["127.0.0.1:9090"]}]
  - job_name: alertmanager
    static_configs: [{targets: ["127.0.0.1:9093"]}]
  - job_name: kube-state-metrics
    static_configs: [{targets: ["127.0.0.1:8080"]}]

  # Only the cluster's own components get the token, and only after they have shown a certificate of its CAs.
  - job_name: apiserver
    scheme: https
    authorization: &token {credentials_file: /var/run/secrets/kubernetes.io/serviceaccount/token}
    tls_config: &masters {ca_file: /etc/prometheus/api-serving-ca.crt}
    kubernetes_sd_configs: [{role: endpointslice, namespaces: {names: [default]}}]
    relabel_configs:
      - {source_labels: [__meta_kubernetes_service_name], regex: kubernetes, action: keep}
    # The other histograms have tens of thousands of series.
    metric_relabel_configs: &fewBuckets
      - {source_labels: [__name__], regex: "(apiserver_request_duration_seconds|etcd_disk_.*)_bucket", target_label: __tmp_keep, replacement: "yes"}
      - {source_labels: [__name__, __tmp_keep], regex: ".*_bucket;", action: drop}
      - {regex: __tmp_keep, action: labeldrop}
  - job_name: control-plane
    scheme: https
    authorization: *token
    tls_config: *masters
    kubernetes_sd_configs: [{role: endpointslice, namespaces: {names: [kube-system]}}]
    relabel_configs:
      - {source_labels: [__meta_kubernetes_service_name], regex: etcd|kube-controller-manager|kube-scheduler, action: keep}
      - {source_labels: [__meta_kubernetes_service_name], target_label: job}
    metric_relabel_configs: *fewBuckets

  - job_name: kubelet
    scheme: https
    authorization: *token
    tls_config: &nodes {ca_file: /etc/prometheus/kubelet-ca.crt}
    kubernetes_sd_configs: [{role: node}]
    metric_relabel_configs: *fewBuckets
  - job_name: containers
    scheme: https
    metrics_path: /metrics/resource
    authorization: *token
    tls_config: *nodes
    kubernetes_sd_configs: [{role: node}]
  - job_name: cluster-agent
    scheme: https
    authorization: *token
    tls_config: *nodes
    kubernetes_sd_configs: [{role: node}]
    relabel_configs: &agent
      - {source_labels: [__meta_kubernetes_node_address_InternalIP], target_label: __address__, replacement: "$1:9258"}
  - job_name: node
    scheme: https
    metrics_path: /metrics/node
    authorization: *token
    tls_config: *nodes
    kubernetes_sd_configs: [{role: node}]
    relabel_configs: *agent

  - job_name: add-ons
    kubernetes_sd_configs: [{role: pod, namespaces: {names: [kube-system, openshift-ingress]}}]
    relabel_configs:
      - source_labels: [__meta_kubernetes_pod_label_k8s_app, __meta_kubernetes_pod_container_port_name, __meta_kubernetes_pod_phase]
        regex: (kube-dns|router|traefik);metrics;Running
        action: keep
      - {source_labels: [__meta_kubernetes_pod_label_k8s_app], regex: kube-dns, target_label: job, replacement: coredns}
      - {source_labels: [__meta_kubernetes_namespace], regex: openshift-ingress, target_label: job, replacement: ingress}
      - {source_labels: [__meta_kubernetes_pod_name], target_label: pod}

  - job_name: pods
    sample_limit: 50000
    kubernetes_sd_configs: [{role: pod}]
    relabel_configs:
      - {source_labels: [__meta_kubernetes_pod_annotation_prometheus_io_scrape, __meta_kubernetes_pod_phase], regex: "true;Running", action: keep}
      - {source_labels: [__meta_kubernetes_pod_annotation_prometheus_io_scheme], regex: "(https?)", target_label: __scheme__}
      - {source_labels: [__meta_kubernetes_pod_annotation_prometheus_io_path], regex: (.+), target_label: __metrics_path__}
      - source_labels: [__meta_kubernetes_pod_ip, __meta_kubernetes_pod_annotation_prometheus_io_port]
        regex: '(.+);(\d+)'
        target_label: __address__
        replacement: $1:$2
      - {source_labels: [__meta_kubernetes_namespace], target_label: namespace}
      - {source_labels: [__meta_kubernetes_pod_name], target_label: pod}
  - job_name: services
    sample_limit: 50000
    kubernetes_sd_configs: [{role: endpointslice}]
    relabel_configs:
      - {source_labels: [__meta_kubernetes_service_annotation_prometheus_io_scrape], regex: "true", action: keep}
      - source_labels: [__meta_kubernetes_namespace, __meta_kubernetes_service_name]
        regex: kube-system;(etcd|kube-controller-manager|kube-scheduler|kube-dns)
        action: drop
      - {source_labels: [__meta_kubernetes_service_annotation_prometheus_io_scheme], regex: "(https?)", target_label: __scheme__}
      - {source_labels: [__meta_kubernetes_service_annotation_prometheus_io_path], regex: (.+), target_label: __metrics_path__}
      - source_labels: [__address__, __meta_kubernetes_service_annotation_prometheus_io_port]
        regex: '([^:]+)(?::\d+)?;(\d+)'
        target_label: __address__
        replacement: $1:$2
      - {source_labels: [__meta_kubernetes_namespace], target_label: namespace}
      - {source_labels: [__meta_kubernetes_service_name], target_label: service}
