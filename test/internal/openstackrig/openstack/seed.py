"""Adds what an operator would: the service catalog, an external network and flavors."""

import sys

from keystoneauth1 import identity, session

KEYSTONE = "http://127.0.0.1:5000/v3"
NEUTRON = "http://127.0.0.1:9696/v2.0"
NOVA = "http://127.0.0.1:8774/v2.1"

admin = session.Session(
    identity.Password(
        auth_url=KEYSTONE,
        username="admin",
        password="dummy",
        project_name="admin",
        user_domain_id="default",
        project_domain_id="default",
    )
)


def create(api: str, kind: str, fields: dict[str, str | int | bool]) -> str:
    return admin.post(f"{api}/{kind}s", json={kind: fields}).json()[kind]["id"]


def catalog() -> None:
    places = {"image": "9292", "network": "9696", "placement": "8778", "compute": "8774/v2.1", "volumev3": "8776/v3/%(project_id)s"}
    for kind, place in places.items():
        # Machines fetch from Glance, and real clouds give it a name.
        public = "https://glance.cloud.test" if kind == "image" else "https://198.51.100.1"
        service = create(KEYSTONE, "service", {"type": kind, "name": kind})
        for interface, host in {"internal": "http://127.0.0.1", "public": public}.items():
            url = f"{host}:{place}"
            create(KEYSTONE, "endpoint", {"service_id": service, "interface": interface, "region_id": "RegionOne", "url": url})


def resources() -> None:
    network = create(NEUTRON, "network", {"name": "public", "router:external": True})
    create(NEUTRON, "subnet", {"network_id": network, "cidr": "203.0.113.0/24", "ip_version": 4, "enable_dhcp": False})
    for name, vcpus, ram, disk in [("m1.tiny", 1, 512, 1), ("m1.small", 1, 2048, 20), ("m1.medium", 2, 4096, 20)]:
        create(NOVA, "flavor", {"name": name, "vcpus": vcpus, "ram": ram, "disk": disk})


{"catalog": catalog, "resources": resources}[sys.argv[1]]()
