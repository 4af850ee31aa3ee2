"""A Neutron mechanism driver that binds every port and wires none: the rehearsal does that."""

from neutron.services.trunk.drivers import base
from neutron_lib.plugins.ml2 import api


class TrunkDriver(base.DriverBase):
    is_loaded = True


class MechanismDriver(api.MechanismDriver):
    connectivity = "l2"

    def initialize(self) -> None:
        self.trunks = TrunkDriver("unwired", ("ovs",), ("vlan",))

    def bind_port(self, context: api.PortContext) -> None:
        context.set_binding(context.segments_to_bind[0]["id"], "ovs", {"port_filter": True}, status="ACTIVE")
