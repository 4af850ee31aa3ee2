apiVersion: v1
baseDomain: cluster.test
metadata:
  name: demo
platform:
  local:
    host:
      ports:
      - {hostPort: 9080, nodePort: 80}
      - {hostPort: 9443, nodePort: 443}
kubernetes:
  controlPlaneTaint: control-plane
addons: [ingress, loadbalancer, storage]
