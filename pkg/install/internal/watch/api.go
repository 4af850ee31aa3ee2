package watch

import (
	"context"
	"os"

	"github.com/sirupsen/logrus"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/installer/installer/pkg/api"
)

// API waits until the API answers, whatever it holds.
func API(ctx context.Context, log logrus.FieldLogger, terminal *os.File, cluster Cluster) error {
	client, err := connect(cluster.Kubeconfig)
	if err != nil {
		return err
	}
	return wait(ctx, newDisplay(log, terminal), client, goal{
		sources:  bootstrapGoal.sources,
		judge:    func([]unstructured.Unstructured) ([]api.Condition, error) { return nil, nil },
		explain:  func(_ context.Context, conditions []api.Condition) []api.Condition { return conditions },
		patience: cluster.Patience,
	})
}
