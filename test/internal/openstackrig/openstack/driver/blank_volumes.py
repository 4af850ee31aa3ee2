"""A Cinder driver whose volumes hold no data, as Nova's fake hypervisor reads none."""

from cinder.context import RequestContext
from cinder.objects import Volume
from cinder.volume import driver


class Driver(driver.VolumeDriver):
    VERSION = "1"

    def check_for_setup_error(self) -> None:
        pass

    def get_volume_stats(self, refresh: bool = False) -> dict[str, str | int]:
        return {
            "volume_backend_name": "blank",
            "vendor_name": "none",
            "driver_version": self.VERSION,
            "storage_protocol": "iSCSI",
            "total_capacity_gb": 10000,
            "free_capacity_gb": 10000,
            "reserved_percentage": 0,
        }

    def clone_image(self, context: RequestContext, volume: Volume, *image: object) -> tuple[None, bool]:
        return None, True

    def create_volume(self, volume: Volume) -> None:
        pass

    def delete_volume(self, volume: Volume) -> None:
        pass

    def create_export(self, context: RequestContext, volume: Volume, connector: object) -> None:
        pass

    def remove_export(self, context: RequestContext, volume: Volume) -> None:
        pass

    def initialize_connection(self, volume: Volume, connector: object, **more: object) -> dict[str, object]:
        return {"driver_volume_type": "iscsi", "data": {}}

    def terminate_connection(self, volume: Volume, connector: object, **more: object) -> None:
        pass
