"""moto's server, mended where it differs from AWS in what the tests depend on."""

import sys
from xml.etree import ElementTree

from flask import request
from moto.ec2.models import EC2Backend, elastic_network_interfaces
from moto.ec2.models.instances import Instance, InstanceState
from moto.ec2.models.launch_templates import LaunchTemplate, LaunchTemplateVersion
from moto.ec2.models.vpcs import VPC
from moto.ec2.utils import parse_user_data
from moto.s3.models import FakeBucket, S3Backend
from moto.server import main

create_bucket = S3Backend.create_bucket
create_version = LaunchTemplate.create_version
delete_vpc = EC2Backend.delete_vpc
terminate = Instance.terminate


def create_tagged_bucket(backend: S3Backend, name: str, region: str) -> FakeBucket:
    bucket = create_bucket(backend, name, region)
    if request.data:
        tags = ElementTree.fromstring(request.data).iterfind(".//{*}Tag")
        backend.put_bucket_tagging(name, {tag.findtext("{*}Key", ""): tag.findtext("{*}Value", "") for tag in tags})
    return bucket


def create_version_with_user_data(template: LaunchTemplate, data: dict, description: str) -> LaunchTemplateVersion:
    # moto does this for a first version only, and a group then crashes on the second.
    if template.versions:
        data["UserData"] = parse_user_data(data.get("UserData"))
    return create_version(template, data, description)


def delete_vpc_and_default_acl(backend: EC2Backend, vpc_id: str) -> VPC:
    vpc = delete_vpc(backend, vpc_id)
    for acl in list(backend.network_acls.values()):
        if acl.vpc_id == vpc_id and acl.default:
            del backend.network_acls[acl.id]
    return vpc


def terminate_with_interface(instance: Instance) -> InstanceState:
    for nic in instance.nics.values():
        if nic.description == "Primary network interface":
            nic.delete_on_termination = nic.id in instance.ec2_backend.enis
    return terminate(instance)


S3Backend.create_bucket = create_tagged_bucket
LaunchTemplate.create_version = create_version_with_user_data
Instance.terminate = terminate_with_interface
EC2Backend.delete_vpc = delete_vpc_and_default_acl
# Left to itself, moto gives a machine one of Amazon's real addresses.
elastic_network_interfaces.random_public_ip = lambda: "203.0.113.2"
main(sys.argv[1:])
