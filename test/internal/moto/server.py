"""moto's server, mended where it differs from AWS in what the tests depend on."""

import sys
from xml.etree import ElementTree

from flask import request
from moto.autoscaling.models import FakeAutoScalingGroup
from moto.core.responses import ActionResult
from moto.ec2 import utils
from moto.ec2.models import EC2Backend, elastic_network_interfaces
from moto.ec2.models.instances import Instance, InstanceState
from moto.ec2.models.launch_templates import LaunchTemplate, LaunchTemplateVersion
from moto.ec2.models.vpcs import VPC
from moto.ec2.responses.settings import Settings
from moto.ec2.utils import parse_user_data
from moto.elb.models import ELBBackend, FakeHealthCheck, LoadBalancer
from moto.route53.models import Route53Backend
from moto.s3.models import FakeBucket, S3Backend
from moto.server import main

change_records = Route53Backend.change_resource_record_sets
create_balancer = ELBBackend.create_load_balancer
create_bucket = S3Backend.create_bucket
create_version = LaunchTemplate.create_version
delete_vpc = EC2Backend.delete_vpc
matches = utils.is_filter_matching
register = ELBBackend.register_instances
terminate = Instance.terminate


def change_and_forget_records(backend: Route53Backend, zone_id: str, changes: list[dict]) -> None:
    # moto refuses to make a record that it has ever made, even after its deletion.
    def key(change: dict) -> tuple[str, str]:
        return change["ResourceRecordSet"]["Name"].strip("."), change["ResourceRecordSet"]["Type"]

    last_actions = {key(change): change["Action"] for change in changes}
    change_records(backend, zone_id, changes)
    journal = backend.get_hosted_zone(zone_id).rr_changes
    journal[:] = [change for change in journal if last_actions.get(key(change)) != "DELETE"]


def create_checked_balancer(backend: ELBBackend, **settings: object) -> LoadBalancer:
    balancer = create_balancer(backend, **settings)
    balancer.health_check = FakeHealthCheck(5, 10, 2, 30, f"TCP:{balancer.listeners[0].instance_port}")
    return balancer


def register_once(backend: ELBBackend, name: str, instances: list[str], from_autoscaling: bool = False) -> LoadBalancer:
    known = backend.get_load_balancer(name).instance_ids
    return register(backend, name, [instance for instance in instances if instance not in known], from_autoscaling)


def groups_of_template(group: FakeAutoScalingGroup) -> list[str]:
    interfaces = group.ec2_launch_template.get_version(group.launch_template_version).data.get("NetworkInterfaces")
    return interfaces[0].get("Groups", []) if interfaces else []


def matches_any(resource: object, name: str, values: object) -> bool:
    # moto wants all of a filter's tag keys, and EC2 any one.
    if name == "tag-key" and isinstance(values, list):
        return any(matches(resource, name, [value]) for value in values)
    return matches(resource, name, values)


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


Route53Backend.change_resource_record_sets = change_and_forget_records
ELBBackend.create_load_balancer = create_checked_balancer
ELBBackend.register_instances = register_once
FakeAutoScalingGroup.security_groups = property(lambda group: groups_of_template(group) if group.ec2_launch_template else [])
utils.is_filter_matching = matches_any
S3Backend.create_bucket = create_tagged_bucket
LaunchTemplate.create_version = create_version_with_user_data
Instance.terminate = terminate_with_interface
Settings.get_ebs_default_kms_key_id = lambda _: ActionResult({"KmsKeyId": "alias/aws/ebs"})
EC2Backend.delete_vpc = delete_vpc_and_default_acl
# Left to itself, moto gives a machine one of Amazon's real addresses.
elastic_network_interfaces.random_public_ip = lambda: "203.0.113.2"
main(sys.argv[1:])
