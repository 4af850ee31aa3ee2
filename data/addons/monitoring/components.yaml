- name: prometheus
  version: 3.16.0
  kind: image
  for: masters
  user: "65532:65532"
  go:
    module: prometheus
    package: github.com/prometheus/prometheus/cmd/prometheus
    # The clients of other clouds' service discovery would double its size.
    tags: remove_all_sd,enable_kubernetes_sd
    page: {source: github.com/prometheus/prometheus, folder: web/ui, pnpm: 10.34.10, script: "build:mantine-ui", output: static}

- name: promtool
  group: prometheus
  version: 3.16.0
  kind: program
  for: host
  go:
    module: prometheus
    package: github.com/prometheus/prometheus/cmd/promtool
    tags: remove_all_sd,enable_kubernetes_sd

- name: alertmanager
  version: 0.31.1
  kind: image
  for: masters
  user: "65532:65532"
  go:
    module: alertmanager
    package: github.com/prometheus/alertmanager/cmd/alertmanager

- name: amtool
  group: alertmanager
  version: 0.31.1
  kind: program
  for: host
  go:
    module: alertmanager
    package: github.com/prometheus/alertmanager/cmd/amtool

- name: kube-state-metrics
  version: 2.19.1
  kind: image
  for: masters
  user: "65532:65532"
  go:
    module: kube-state-metrics
    package: k8s.io/kube-state-metrics/v2

- name: node_exporter
  version: 1.13.1
  kind: image
  for: nodes
  user: "65532:65532"
  go:
    module: node-exporter
    package: github.com/prometheus/node_exporter
