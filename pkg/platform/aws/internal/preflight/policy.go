package preflight

import "slices"

// need says when an install is refused for lack of a statement's actions.
type need int

const (
	always need = iota
	forNewVPC
	forAddons
	never
)

type statement struct {
	id, purpose string
	need        need
	actions     []string
}

// policy is what the check asks for. A test writes it into docs/aws-permissions.md.
var policy = []statement{
	{"Read", "Look-ups, OpenTofu's reads, and the listings of `destroy` and `list clusters`", always, slices.Concat(
		of("autoscaling", "DescribeAutoScalingGroups", "DescribeScalingActivities"),
		of("ec2", "DescribeAccountAttributes", "DescribeAddresses", "DescribeAddressesAttribute", "DescribeAvailabilityZones",
			"DescribeDhcpOptions", "DescribeImages", "DescribeInstanceAttribute", "DescribeInstanceCreditSpecifications",
			"DescribeInstanceTypeOfferings", "DescribeInstanceTypes", "DescribeInstances", "DescribeInternetGateways",
			"DescribeLaunchTemplateVersions", "DescribeLaunchTemplates", "DescribeNatGateways", "DescribeNetworkAcls",
			"DescribeNetworkInterfaces", "DescribePrefixLists", "DescribeRouteTables", "DescribeSecurityGroupRules",
			"DescribeSecurityGroups", "DescribeSnapshots", "DescribeSubnets", "DescribeTags", "DescribeVolumes",
			"DescribeVpcAttribute", "DescribeVpcEndpoints", "DescribeVpcs", "GetSecurityGroupsForVpc"),
		of("elasticloadbalancing", "DescribeCapacityReservation", "DescribeListenerAttributes", "DescribeListeners",
			"DescribeLoadBalancerAttributes", "DescribeLoadBalancers", "DescribeTags", "DescribeTargetGroupAttributes",
			"DescribeTargetGroups", "DescribeTargetHealth"),
		of("iam", "GetInstanceProfile", "GetRole", "GetUser", "ListAttachedRolePolicies", "ListInstanceProfiles",
			"ListInstanceProfilesForRole", "ListRolePolicies", "ListRoles", "ListUsers"),
		of("route53", "GetChange", "GetHostedZone", "ListHostedZones", "ListResourceRecordSets", "ListTagsForResource"),
		of("s3", "GetAccelerateConfiguration", "GetBucketAcl", "GetBucketCORS", "GetBucketLogging",
			"GetBucketObjectLockConfiguration", "GetBucketPolicy", "GetBucketPublicAccessBlock", "GetBucketRequestPayment",
			"GetBucketTagging", "GetBucketVersioning", "GetBucketWebsite", "GetEncryptionConfiguration",
			"GetLifecycleConfiguration", "GetObject", "GetObjectTagging", "GetReplicationConfiguration", "ListAllMyBuckets",
			"ListBucket", "ListBucketVersions", "ListTagsForResource"),
	)},
	{"Create", "Machines, balancers, security groups, roles, DNS and the bootstrap bucket", always, slices.Concat(
		of("autoscaling", "AttachLoadBalancerTargetGroups", "CreateAutoScalingGroup", "CreateOrUpdateTags", "SuspendProcesses",
			"UpdateAutoScalingGroup"),
		of("ec2", "AuthorizeSecurityGroupEgress", "AuthorizeSecurityGroupIngress", "CreateLaunchTemplate",
			"CreateLaunchTemplateVersion", "CreateSecurityGroup", "CreateTags", "ModifyInstanceAttribute",
			"RevokeSecurityGroupEgress", "RunInstances"),
		of("elasticloadbalancing", "AddTags", "CreateListener", "CreateLoadBalancer", "CreateTargetGroup",
			"ModifyListenerAttributes", "ModifyLoadBalancerAttributes", "ModifyTargetGroupAttributes", "RegisterTargets",
			"SetSecurityGroups"),
		of("iam", "AddRoleToInstanceProfile", "CreateInstanceProfile", "CreateRole", "PassRole", "TagInstanceProfile", "TagRole"),
		of("route53", "ChangeResourceRecordSets", "ChangeTagsForResource", "CreateHostedZone"),
		of("s3", "AbortMultipartUpload", "CreateBucket", "PutBucketPublicAccessBlock", "PutBucketTagging", "PutObject", "TagResource"),
	)},
	{"Destroy", "Removing those, which `create cluster` does to the bootstrap machine and to surplus workers too", always, slices.Concat(
		of("autoscaling", "DeleteAutoScalingGroup", "TerminateInstanceInAutoScalingGroup"),
		of("ec2", "DeleteLaunchTemplate", "DeleteNetworkInterface", "DeleteSecurityGroup", "DeleteTags", "DeleteVolume",
			"RevokeSecurityGroupIngress", "TerminateInstances"),
		of("elasticloadbalancing", "DeleteLoadBalancer", "DeleteTargetGroup", "DeregisterTargets"),
		of("iam", "DeleteInstanceProfile", "DeleteRole", "RemoveRoleFromInstanceProfile"),
		of("route53", "DeleteHostedZone"),
		of("s3", "DeleteBucket", "DeleteObject", "DeleteObjectVersion"),
	)},
	{"Network", "Making and removing the VPC", forNewVPC,
		of("ec2", "AllocateAddress", "AssociateDhcpOptions", "AssociateRouteTable", "AttachInternetGateway", "CreateDhcpOptions",
			"CreateInternetGateway", "CreateNatGateway", "CreateRoute", "CreateRouteTable", "CreateSubnet", "CreateVpc",
			"CreateVpcEndpoint", "DeleteDhcpOptions", "DeleteInternetGateway", "DeleteNatGateway", "DeleteRouteTable",
			"DeleteSubnet", "DeleteVpc", "DeleteVpcEndpoints", "DetachInternetGateway", "DisassociateRouteTable",
			"ModifyVpcAttribute", "ReleaseAddress"),
	},
	{"Addons", "Giving the masters' role the rights of the add-ons `loadbalancer` and `storage`", forAddons,
		of("iam", "DeleteRolePolicy", "GetRolePolicy", "PutRolePolicy"),
	},
	{"Change", "Stopping and starting instances, taking one out of classic balancers, a new zone, restoring a rule, and changing a pool's security groups or `targetGroupARNs`", never, slices.Concat(
		of("autoscaling", "DescribeLoadBalancerTargetGroups", "DetachLoadBalancerTargetGroups", "ResumeProcesses", "SuspendProcesses"),
		of("ec2", "ModifyNetworkInterfaceAttribute", "ModifySecurityGroupRules", "ModifyVpcEndpoint", "StartInstances", "StopInstances"),
		of("elasticloadbalancing", "DeregisterInstancesFromLoadBalancer", "DescribeInstanceHealth", "RegisterInstancesWithLoadBalancer", "SetSubnets"),
	)},
	{"FirstUse", "The roles that AWS makes for itself when an account first uses balancers, autoscaling or spot instances", never,
		of("iam", "CreateServiceLinkedRole"),
	},
	{"Leftovers", "Removing what you, or software in the cluster, added with its tag or in its VPC", never, slices.Concat(
		of("ec2", "DeleteNetworkAcl", "DeleteSnapshot", "DeregisterImage"),
		of("iam", "DeleteAccessKey", "DeleteUser", "DeleteUserPolicy", "DetachRolePolicy", "DetachUserPolicy",
			"ListAccessKeys", "ListAttachedUserPolicies", "ListGroupsForUser", "ListUserPolicies", "RemoveUserFromGroup"),
	)},
	{"Checks", "The wizard's regions, and the checks of permissions, keys and quotas, which warn without it", never, slices.Concat(
		of("ec2", "DescribeRegions", "GetEbsDefaultKmsKeyId"),
		of("iam", "SimulatePrincipalPolicy"),
		of("kms", "DescribeKey", "GetKeyPolicy", "ListGrants"),
		of("servicequotas", "GetAWSDefaultServiceQuota", "GetServiceQuota"),
	)},
}

func of(service string, names ...string) (actions []string) {
	for _, name := range names {
		actions = append(actions, service+":"+name)
	}
	return actions
}
