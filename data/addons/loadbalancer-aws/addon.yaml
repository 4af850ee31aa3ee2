replaces: loadbalancer
platforms: [aws]
probe:
  # The controller serves its health check only once it has read its own instance from EC2.
  readyPods: [{namespace: kube-system, selector: k8s-app=aws-cloud-controller-manager}]
