# Each selector names its job, so that no pod of a user can fire or silence an alert.
# docs/monitoring.md says what to do about each alert, and test/console/testdata tests them.
groups:
  - name: cluster
    interval: 15s
    rules:
      - alert: EtcdQuorumAtRisk
        expr: count(up{job="etcd"}) - (sum(etcd_server_has_leader{job="etcd"}) or vector(0)) > 0
        for: 3m
        labels: {severity: critical}
        annotations: {summary: "{{ $value }} of etcd's members are down or have no leader."}
      - alert: EtcdSlow
        expr: histogram_quantile(0.99, sum by (instance, le) (rate(etcd_disk_wal_fsync_duration_seconds_bucket{job="etcd"}[5m]))) > 0.5
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "One write in a hundred takes etcd on {{ $labels.instance }} over half a second."}
      - alert: EtcdNearlyFull
        expr: etcd_mvcc_db_total_size_in_bytes{job="etcd"} / etcd_server_quota_backend_bytes{job="etcd"} > 0.8
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "etcd on {{ $labels.instance }} has used {{ $value | humanizePercentage }} of its room."}
      - alert: APIErrors
        expr: sum(rate(apiserver_request_total{job="apiserver", code=~"5.."}[5m])) / sum(rate(apiserver_request_total{job="apiserver"}[5m])) > 0.05
        for: 10m
        labels: {severity: critical}
        annotations: {summary: "The API fails {{ $value | humanizePercentage }} of its requests."}
      - alert: NodeDown
        expr: max by (node) (kube_node_status_condition{job="kube-state-metrics", condition="Ready", status="true"}) == 0
        for: 2m
        labels: {severity: warning}
        annotations: {summary: "The node {{ $labels.node }} is not Ready."}
      - alert: DiskFilling
        # A share alone would not do: a large disk may be mostly full and stay so.
        expr: |
          max by (instance, device) (
            node_filesystem_avail_bytes{job="node"} / node_filesystem_size_bytes{job="node"} < 0.15
            and node_filesystem_readonly{job="node"} == 0
            and (node_filesystem_avail_bytes{job="node"} < 2^30 or predict_linear(node_filesystem_avail_bytes{job="node"}[6h], 86400) < 0)
          )
        for: 30m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.device }} on {{ $labels.instance }} has {{ $value | humanizePercentage }} free, and is filling."}
      - alert: VolumeFilling
        expr: min by (namespace, persistentvolumeclaim) (kubelet_volume_stats_available_bytes{job="kubelet"} / kubelet_volume_stats_capacity_bytes{job="kubelet"}) < 0.1
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "The volume {{ $labels.namespace }}/{{ $labels.persistentvolumeclaim }} has {{ $value | humanizePercentage }} free."}
      - alert: PodCrashing
        expr: max by (namespace, pod) (max_over_time(kube_pod_container_status_waiting_reason{job="kube-state-metrics", reason="CrashLoopBackOff"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "The pod {{ $labels.namespace }}/{{ $labels.pod }} keeps crashing."}
      - alert: CertificateExpiring
        expr: min by (instance, file) (cluster_agent_certificate_expiry_timestamp_seconds{job="cluster-agent"}) - time() < 30 * 86400
        for: 1h
        labels: {severity: warning}
        annotations: {summary: "The certificate {{ $labels.file }} on {{ $labels.instance }} has less than 30 days left."}
      - alert: BackupOld
        expr: time() - (max(cluster_agent_last_backup_timestamp_seconds{job="cluster-agent"}) or max(kube_namespace_created{job="kube-state-metrics", namespace="kube-system"})) > 7 * 86400
        for: 1h
        labels: {severity: warning}
        annotations: {summary: "No backup has been made for over a week."}
      - alert: RolloutStuck
        expr: |
          (max(cluster_agent_nodes_behind{job="cluster-agent"}) > 0 or max(cluster_agent_revision_applying{job="cluster-agent"}) > 0)
          unless changes(sum(max by (pool) (cluster_agent_nodes_behind{job="cluster-agent"}))[30m:1m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "A change has reached only some of a pool's nodes, and has not advanced for a long time."}
      - alert: KubernetesOutOfSupport
        # On its first day, the installer has just said so.
        expr: |
          max by (minor) (cluster_agent_support_end_timestamp_seconds{job="cluster-agent"}) < time()
          and on () time() - max(kube_namespace_created{job="kube-state-metrics", namespace="kube-system"}) > 86400
        for: 1h
        labels: {severity: warning}
        annotations: {summary: "Kubernetes {{ $labels.minor }} gets no more security fixes."}
      - alert: TargetDown
        expr: count by (job) (up{job!~"pods|services"} == 0) > 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Prometheus cannot scrape {{ $value }} of the targets of {{ $labels.job }}."}
