# For each alert, a time at which it must be silent and one at which it must fire. Samples are a minute apart.
rule_files: [../../../data/addons/monitoring/rules.yaml]
tests:
  - name: EtcdQuorumAtRisk
    input_series:
      - {series: 'up{job="etcd", instance="a"}', values: 1x20}
      - {series: 'up{job="etcd", instance="b"}', values: 1x9 0x10}
      - {series: 'etcd_server_has_leader{job="etcd", instance="a"}', values: 1x20}
      - {series: 'etcd_server_has_leader{job="etcd", instance="b"}', values: 1x9 stale}
    alert_rule_test:
      - {eval_time: 12m, alertname: EtcdQuorumAtRisk}
      - {eval_time: 14m, alertname: EtcdQuorumAtRisk, exp_alerts: [{
          exp_labels: {severity: critical},
          exp_annotations: {summary: "1 of etcd's members are down or have no leader."}}]}
  - name: EtcdSlow
    input_series:
      - {series: 'etcd_disk_wal_fsync_duration_seconds_bucket{job="etcd", instance="a", le="0.128"}', values: 0+100x20 2000x20}
      - {series: 'etcd_disk_wal_fsync_duration_seconds_bucket{job="etcd", instance="a", le="2.048"}', values: 0+100x41}
      - {series: 'etcd_disk_wal_fsync_duration_seconds_bucket{job="etcd", instance="a", le="+Inf"}', values: 0+100x41}
    alert_rule_test:
      - {eval_time: 20m, alertname: EtcdSlow}
      - {eval_time: 40m, alertname: EtcdSlow, exp_alerts: [{
          exp_labels: {severity: warning, instance: a},
          exp_annotations: {summary: "One write in a hundred takes etcd on a over half a second."}}]}
  - name: EtcdNearlyFull
    input_series:
      - {series: 'etcd_mvcc_db_total_size_in_bytes{job="etcd", instance="a"}', values: 79x5 90x5}
      - {series: 'etcd_server_quota_backend_bytes{job="etcd", instance="a"}', values: 100x11}
    alert_rule_test:
      - {eval_time: 5m, alertname: EtcdNearlyFull}
      - {eval_time: 9m, alertname: EtcdNearlyFull, exp_alerts: [{
          exp_labels: {severity: critical, job: etcd, instance: a},
          exp_annotations: {summary: "etcd on a has used 90% of its room."}}]}
  - name: APIErrors
    input_series:
      - {series: 'apiserver_request_total{job="apiserver", code="200"}', values: 0+90x41}
      - {series: 'apiserver_request_total{job="apiserver", code="404"}', values: 0+90x41}
      - {series: 'apiserver_request_total{job="apiserver", code="500"}', values: 0x20 20+20x20}
    alert_rule_test:
      - {eval_time: 20m, alertname: APIErrors}
      - {eval_time: 40m, alertname: APIErrors, exp_alerts: [{
          exp_labels: {severity: critical},
          exp_annotations: {summary: "The API fails 10% of its requests."}}]}
  - name: NodeDown
    input_series:
      - {series: 'kube_node_status_condition{job="kube-state-metrics", node="a", condition="Ready", status="true"}', values: 1 0 1 1 0x5}
      - {series: 'kube_node_status_condition{job="kube-state-metrics", node="b", condition="Ready", status="false"}', values: 0x9}
    alert_rule_test:
      - {eval_time: 5m, alertname: NodeDown}
      - {eval_time: 7m, alertname: NodeDown, exp_alerts: [{
          exp_labels: {severity: warning, node: a},
          exp_annotations: {summary: "The node a is not Ready."}}]}
  - name: DiskFilling
    input_series:
      - {series: 'node_filesystem_avail_bytes{job="node", instance="a", device="small"}', values: 5e9x59 1e9x60}
      - {series: 'node_filesystem_size_bytes{job="node", instance="a", device="small"}', values: 1e10x120}
      - {series: 'node_filesystem_readonly{job="node", instance="a", device="small"}', values: 0x120}
      - {series: 'node_filesystem_avail_bytes{job="node", instance="a", device="large"}', values: 5e10x120}
      - {series: 'node_filesystem_size_bytes{job="node", instance="a", device="large"}', values: 1e12x120}
      - {series: 'node_filesystem_readonly{job="node", instance="a", device="large"}', values: 0x120}
    alert_rule_test:
      - {eval_time: 59m, alertname: DiskFilling}
      - {eval_time: 100m, alertname: DiskFilling, exp_alerts: [{
          exp_labels: {severity: warning, instance: a, device: small},
          exp_annotations: {summary: "small on a has 10% free, and is filling."}}]}
  - name: VolumeFilling
    input_series:
      - {series: 'kubelet_volume_stats_available_bytes{job="kubelet", namespace="shop", persistentvolumeclaim="data"}', values: 11x14 5x15}
      - {series: 'kubelet_volume_stats_capacity_bytes{job="kubelet", namespace="shop", persistentvolumeclaim="data"}', values: 100x30}
    alert_rule_test:
      - {eval_time: 14m, alertname: VolumeFilling}
      - {eval_time: 30m, alertname: VolumeFilling, exp_alerts: [{
          exp_labels: {severity: warning, namespace: shop, persistentvolumeclaim: data},
          exp_annotations: {summary: "The volume shop/data has 5% free."}}]}
  - name: PodCrashing
    input_series:
      - {series: 'kube_pod_container_status_waiting_reason{job="kube-state-metrics", namespace="shop", pod="a", reason="CrashLoopBackOff"}', values: 1 1 stale 1 1 1 stale 1 1 1 1 stale 1 1}
      - {series: 'kube_pod_container_status_waiting_reason{job="kube-state-metrics", namespace="shop", pod="b", reason="CrashLoopBackOff"}', values: 1 1 stale}
    alert_rule_test:
      - {eval_time: 9m, alertname: PodCrashing}
      - {eval_time: 12m, alertname: PodCrashing, exp_alerts: [{
          exp_labels: {severity: warning, namespace: shop, pod: a},
          exp_annotations: {summary: "The pod shop/a keeps crashing."}}]}
  - name: CertificateExpiring
    input_series:
      - {series: 'cluster_agent_certificate_expiry_timestamp_seconds{job="cluster-agent", instance="a", file="etcd.pem"}', values: 2599200x200}
    alert_rule_test:
      - {eval_time: 110m, alertname: CertificateExpiring}
      - {eval_time: 190m, alertname: CertificateExpiring, exp_alerts: [{
          exp_labels: {severity: warning, instance: a, file: etcd.pem},
          exp_annotations: {summary: "The certificate etcd.pem on a has less than 30 days left."}}]}
  - name: BackupOld
    input_series:
      - {series: 'kube_namespace_created{job="kube-state-metrics", namespace="kube-system"}', values: -9000000x200}
      - {series: 'cluster_agent_last_backup_timestamp_seconds{job="cluster-agent"}', values: -597600x200}
      - {series: 'cluster_agent_last_backup_timestamp_seconds{job="pods"}', values: 9000000x200}
    alert_rule_test:
      - {eval_time: 110m, alertname: BackupOld}
      - {eval_time: 190m, alertname: BackupOld, exp_alerts: [{
          exp_labels: {severity: warning},
          exp_annotations: {summary: "No backup has been made for over a week."}}]}
  - name: RolloutStuck
    input_series:
      - {series: 'cluster_agent_nodes_behind{job="cluster-agent", pool="worker"}', values: 9x19 8x19 7x19 6x70}
    alert_rule_test:
      - {eval_time: 80m, alertname: RolloutStuck}
      - {eval_time: 120m, alertname: RolloutStuck, exp_alerts: [{
          exp_labels: {severity: warning},
          exp_annotations: {summary: "A change has reached only some of a pool's nodes, and has not advanced for a long time."}}]}
  - name: KubernetesOutOfSupport
    input_series:
      - {series: 'kube_namespace_created{job="kube-state-metrics", namespace="kube-system"}', values: -79200x200}
      - {series: 'cluster_agent_support_end_timestamp_seconds{job="cluster-agent", minor="1.33"}', values: -1x200}
      - {series: 'cluster_agent_support_end_timestamp_seconds{job="cluster-agent", minor="1.36"}', values: 9000000x200}
    alert_rule_test:
      - {eval_time: 110m, alertname: KubernetesOutOfSupport}
      - {eval_time: 190m, alertname: KubernetesOutOfSupport, exp_alerts: [{
          exp_labels: {severity: warning, minor: "1.33"},
          exp_annotations: {summary: "Kubernetes 1.33 gets no more security fixes."}}]}
  - name: TargetDown
    input_series:
      - {series: 'up{job="kubelet", instance="a"}', values: 1x4 0x20}
      - {series: 'up{job="pods", instance="b"}', values: 0x25}
    alert_rule_test:
      - {eval_time: 15m, alertname: TargetDown}
      - {eval_time: 25m, alertname: TargetDown, exp_alerts: [{
          exp_labels: {severity: warning, job: kubelet},
          exp_annotations: {summary: "Prometheus cannot scrape 1 of the targets of kubelet."}}]}
