package live

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applycore "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/installer/installer/pkg/api"
)

// NoteBackup records a backup's time, for `status` and the alert BackupOld. It tries once: etcd may be full.
func (c *Cluster) NoteBackup(ctx context.Context, created time.Time) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	note := applycore.ConfigMap(api.BackupConfigMap, metav1.NamespaceSystem).WithData(map[string]string{api.BackupKey: created.Format(time.RFC3339)})
	_, err := c.configMaps().Apply(ctx, note, metav1.ApplyOptions{FieldManager: fieldManager, Force: true})
	return err
}

// LastBackup is zero if there was none, or the API does not answer.
func (c *Cluster) LastBackup(ctx context.Context) (created time.Time) {
	if note, err := c.configMaps().Get(ctx, api.BackupConfigMap, metav1.GetOptions{}); err == nil {
		created, _ = time.Parse(time.RFC3339, note.Data[api.BackupKey])
	}
	return created
}
