package harness

import (
	"encoding/base64"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/pki"
)

// Webhook returns the manifests of an admission webhook that denies the objects labelled "forbidden": its
// server, which needs the workload image, and the configuration that sends it every write outside the system's namespaces.
func Webhook(t testing.TB) (server, configuration string) {
	keys, err := pki.Generate(time.Now())
	require.NoError(t, err)
	ca := keys.Authorities[pki.Root]
	pair, err := ca.Issue(pki.Leaf{Name: "hook", Hosts: []string{"hook.hook.svc"}, Lifetime: time.Hour}, time.Now())
	require.NoError(t, err)
	return fmt.Sprintf(`
apiVersion: v1
kind: Namespace
metadata: {name: hook}
---
apiVersion: v1
kind: Service
metadata: {name: hook, namespace: hook}
spec: {selector: {app: hook}, ports: [{port: 8443}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: hook, namespace: hook}
spec:
  selector: {matchLabels: {app: hook}}
  template:
    metadata: {labels: {app: hook}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
        - name: hook
          image: %s
          command: [/workload, webhook]
          env: [{name: CERT, value: %q}, {name: KEY, value: %q}]
`, WorkloadImage, pair.Cert, pair.Key), fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: all}
webhooks:
  - name: all.cluster.test
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 3
    namespaceSelector:
      matchExpressions: [{key: kubernetes.io/metadata.name, operator: NotIn, values: [hook, kube-system, kube-node-lease]}]
    clientConfig: {service: {name: hook, namespace: hook, port: 8443}, caBundle: %s}
    rules: [{apiGroups: ["*"], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: ["*"]}]
`, base64.StdEncoding.EncodeToString(ca.Cert))
}
