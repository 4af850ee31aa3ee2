package openstack

import (
	"context"
	"fmt"
	"os"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/ignition"
	"github.com/installer/installer/pkg/platform"
)

// maxUserData is what fits in Nova's 65,535 bytes once it is base64.
const maxUserData = 65535 / 4 * 3

const providerPrefix = "openstack:///"

// instance takes the ID from Afterburn, which does not tell the rest.
var instance = api.Instance{ProviderID: providerPrefix + "${OPENSTACK_INSTANCE_UUID}", Region: "${REGION}", Zone: "${ZONE}", Type: "${FLAVOR}"}

// nodeUserData gives each new server its name, which Fedora CoreOS would make up from its address.
func (l *layout) nodeUserData(ctx context.Context) (map[string]string, error) {
	userData, nodes := map[string]string{}, l.newNodes()
	if len(nodes) == 0 {
		return userData, nil
	}
	// A cloud may hide its zones, and then those servers get no label for which the config names none.
	zones, _ := l.cloud.Zones(ctx)
	for _, node := range nodes {
		role, err := os.ReadFile(platform.IgnitionFile(l.Dir, node.Pool))
		if err != nil {
			return nil, err
		}
		zone := node.AvailabilityZone
		if zone == "" && len(zones) == 1 {
			zone = zones[0].ZoneName
		}
		attributes := fmt.Sprintf("REGION=%s\nZONE=%s\nFLAVOR=%s\n", l.cloud.Region, zone, node.flavor.Name)
		text, err := ignition.Guest{Hostname: node.Name, Role: role, Attributes: attributes}.Render()
		if err != nil {
			return nil, err
		}
		if len(text) > maxUserData {
			return nil, fmt.Errorf("%s.ign comes to %d bytes of user data, and Nova takes %d; host what you added, and merge it by URL", node.Pool, len(text), maxUserData)
		}
		userData[node.Name] = string(text)
	}
	return userData, nil
}
