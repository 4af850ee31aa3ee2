package host

import (
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"

	"github.com/installer/installer/pkg/api"
)

func TestMissingModules(t *testing.T) {
	root := fstest.MapFS{"proc/sys/kernel/osrelease": {Data: []byte("6.6.0\n")}}
	assert.Equal(t, []string{"br_netfilter"}, missingModules(root, api.Network{BuiltIn: true}))

	root["proc/sys/net/bridge/bridge-nf-call-iptables"] = &fstest.MapFile{}
	root["lib/modules/6.6.0/modules.builtin"] = &fstest.MapFile{Data: []byte("kernel/fs/overlayfs/overlay.ko\nkernel/net/bridge/bridge.ko\n")}
	root["lib/modules/6.6.0/modules.dep"] = &fstest.MapFile{Data: []byte(
		"k/nf_nat.ko.xz: k/nf_conntrack.ko.xz\nk/xt_comment.ko.xz:\nk/xt_conntrack.ko.xz:\nk/xt_statistic.ko.xz:\n" +
			"k/veth.ko.xz:\nk/xt_physdev.ko.xz:\nk/xt_set.ko.xz:\nk/ip_set_hash_ip.ko.xz:\nk/ip_set_hash_netport.ko.xz:\n")}
	assert.Empty(t, missingModules(root, api.Network{}))
	assert.Equal(t, []string{"ip_set_hash_net", "vxlan"}, missingModules(root, api.Network{BuiltIn: true}))
}

func TestReservation(t *testing.T) {
	for _, c := range []struct {
		master                             bool
		mebibytes, cpus, memory, milliCPUs int
	}{
		{true, 1024, 1, 512, 250}, {true, 3900, 2, 1300, 500}, {true, 256 << 10, 64, 16 << 10, 2000},
		{false, 512, 1, 256, 100}, {false, 2048, 2, 384, 100}, {false, 256 << 10, 64, 2048, 100},
	} {
		memory, milliCPUs := reservation(c.master, c.mebibytes, c.cpus)
		assert.Equal(t, []int{c.memory, c.milliCPUs}, []int{memory, milliCPUs}, c)
	}
}
