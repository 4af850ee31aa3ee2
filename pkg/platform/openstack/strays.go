package openstack

import (
	"context"
	"slices"

	"github.com/sirupsen/logrus"

	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/internal/tofu"
	"github.com/installer/installer/pkg/platform/openstack/internal/owned"
	"github.com/installer/installer/pkg/terraform"
)

// clearStrays deals with what an apply made and, cut short, did not record. The next would make it twice, or fail on it.
func (l *layout) clearStrays(ctx context.Context, log logrus.FieldLogger) error {
	known, err := terraform.ReadRecords(l.Dir)
	if err != nil {
		return err
	}
	// Before there is a bootstrap machine, nothing can have run. A copy of the directory from before the first apply cannot tell.
	if l.needsBootstrap() && tofu.ClusterState(l.Dir).WasApplied() {
		return platform.Destroy(ctx, log, func(ctx context.Context) ([]platform.Resource, error) { return l.listStrays(ctx, known) })
	}
	var names []string
	for _, stray := range unrecorded(l.existing, known).Resources(l.cloud) {
		if !stray.Bootstrap {
			names = append(names, stray.String())
		}
	}
	return tofu.RefuseUnrecorded(names, "put back the state that does, or delete what it lacks")
}

func unrecorded(items owned.Items, known terraform.Records) owned.Items {
	return slices.DeleteFunc(slices.Clone(items), func(item owned.Item) bool { return item.Kind == owned.Image || !known.Lack(item.ID) })
}

// listStrays also looks at the parts of what is recorded, and brings l.existing up to date.
func (l *layout) listStrays(ctx context.Context, known terraform.Records) ([]platform.Resource, error) {
	if err := l.findExisting(ctx); err != nil {
		return nil, err
	}
	strays := unrecorded(l.existing, known)
	for _, group := range l.existing.Of(owned.SecurityGroup) {
		rules, err := owned.IngressRules(ctx, l.cloud, group.ID)
		if err != nil {
			return nil, err
		}
		strays = append(strays, unrecorded(rules, known)...)
	}
	for _, router := range l.existing.Of(owned.Router) {
		interfaces, err := owned.Interfaces(ctx, l.cloud, router.ID)
		if err != nil {
			return nil, err
		}
		// Nothing uses a router before its one interface is recorded, so it goes whole.
		if !known.Lack(router.ID) && len(interfaces) == 1 && known.Lack(interfaces[0]) {
			strays = append(strays, router)
		}
	}
	return strays.Resources(l.cloud), nil
}
