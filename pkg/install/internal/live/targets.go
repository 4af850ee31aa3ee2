package live

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// A ConfigMap for each node records the balancers that it was taken out of. On its Node, the node could change the record.
const (
	targetsLabel  = "machine.openshift.io/deregistered"
	targetsPrefix = "deregistered-"
)

// Deregistered returns, by node, the places in balancers that it is to get back.
func (c *Cluster) Deregistered(ctx context.Context) (map[string][]string, error) {
	byNode := map[string][]string{}
	return byNode, c.Retry(ctx, "reading which nodes are out of their balancers", func(ctx context.Context) error {
		records, err := c.configMaps().List(ctx, metav1.ListOptions{LabelSelector: targetsLabel})
		if err != nil {
			return err
		}
		for _, record := range records.Items {
			byNode[strings.TrimPrefix(record.Name, targetsPrefix)] = strings.Split(record.Data["targets"], "\n")
		}
		return nil
	})
}

// RecordDeregistered adds a node to those, or with no targets removes it.
func (c *Cluster) RecordDeregistered(ctx context.Context, node string, targets []string) error {
	records := c.configMaps()
	record := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: targetsPrefix + node, Labels: labels.Set{targetsLabel: ""}},
		Data:       map[string]string{"targets": strings.Join(targets, "\n")},
	}
	return c.Retry(ctx, "recording the balancers of "+node, func(ctx context.Context) error {
		if len(targets) == 0 {
			return ignoreNotFound(records.Delete(ctx, record.Name, metav1.DeleteOptions{}))
		}
		_, err := records.Create(ctx, record, metav1.CreateOptions{})
		if apierrors.IsAlreadyExists(err) {
			_, err = records.Update(ctx, record, metav1.UpdateOptions{})
		}
		return err
	})
}
