package aws

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/installer/installer/pkg/ignition"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/aws/internal/account"
	"github.com/installer/installer/pkg/platform/internal/tofu"
)

// urlLifetime covers an upload over a slow link, and the machine's first boot.
const urlLifetime = time.Hour

// bootstrapVariables are described in data/terraform/aws/bootstrap.
type bootstrapVariables struct {
	Account   accountVariables  `json:"account"`
	Name      string            `json:"name"`
	Published bool              `json:"published"`
	Cluster   bootstrapPlace    `json:"cluster"`
	Machine   instance          `json:"machine"`
	Objects   map[string]string `json:"objects"`
	UserData  []byte            `json:"user_data"`
}

type bootstrapPlace struct {
	VPC                   string `json:"vpc_id"`
	Subnet                string `json:"subnet_id"`
	MasterSecurityGroup   string `json:"master_security_group"`
	BalancerSecurityGroup string `json:"balancer_security_group"`
	ConfigTargetGroup     string `json:"config_target_group"`
}

// prepareBootstrap returns the bootstrap module's variables, or nil if a killed run has made all of it.
func (p *Platform) prepareBootstrap(ctx context.Context, a *account.Account, cluster platform.Cluster, l layout, made clusterOutputs) (*bootstrapVariables, error) {
	state := tofu.BootstrapState(cluster.Dir)
	stuck, err := bootstrapIsStuck(ctx, a, cluster.Metadata.InfraID, l.Bootstrap, made.TargetGroups["conf"])
	if stuck {
		p.log.Infof("The bootstrap machine does not serve after %s, and its URLs may have expired. Making it again...", bootTime)
		err = state.StartOver(ctx, p.log, bootstrapResources(a, cluster))
	}
	if err != nil {
		return nil, err
	}
	if state.WasKilled() {
		if serving, err := p.clearKilledBootstrap(ctx, a, cluster); serving || err != nil {
			return nil, err
		}
	}
	uploads, err := cluster.Uploads()
	if err != nil {
		return nil, err
	}
	variables := bootstrapVariablesOf(cluster, l)
	variables.Cluster = bootstrapPlace{
		VPC:                   made.VPC,
		Subnet:                made.PrivateSubnets[l.Bootstrap.Zone],
		MasterSecurityGroup:   made.SecurityGroups["master"],
		BalancerSecurityGroup: made.SecurityGroups["int"],
		ConfigTargetGroup:     made.TargetGroups["conf"],
	}
	if l.published() {
		variables.Cluster.Subnet = made.PublicSubnets[l.Bootstrap.Zone]
	}
	for _, upload := range []platform.Upload{uploads.Config, uploads.Agent, uploads.Bundle} {
		variables.Objects[upload.Name] = upload.Path
	}
	// The URLs end with the credentials that sign them, and those of before the apply may have minutes left.
	a.Renew()
	variables.UserData, err = signedStub(ctx, a.S3, variables.Name, uploads)
	return &variables, err
}

// bootstrapAddress asks EC2, since after a kill the state may not know the machine.
func bootstrapAddress(ctx context.Context, a *account.Account, infraID string, bootstrap machine) (string, error) {
	instances, err := ownInstances(ctx, a, infraID)
	if i := slices.IndexFunc(instances, bootstrap.is); i >= 0 {
		return addressOf(instances[i]), nil
	}
	return "", err
}

func addressOf(instance ec2types.Instance) string {
	return sdk.ToString(cmp.Or(instance.PublicIpAddress, instance.PrivateIpAddress))
}

// bootstrapPlan has placeholders for what only an apply of the cluster module tells.
func bootstrapPlan(cluster platform.Cluster, l layout) *tofu.BootstrapPlan[bootstrapVariables] {
	variables := bootstrapVariablesOf(cluster, l)
	variables.Cluster = bootstrapPlace{"vpc-0", "subnet-0", "sg-0", "sg-1", "arn:aws:elasticloadbalancing:::targetgroup/0"}
	variables.Objects["config and release"] = os.DevNull
	variables.UserData = []byte("{}")
	return &tofu.BootstrapPlan[bootstrapVariables]{Variables: variables, FromNoState: true}
}

func bootstrapVariablesOf(cluster platform.Cluster, l layout) bootstrapVariables {
	variables := bootstrapVariables{
		Account:   accountOf(cluster),
		Name:      l.Bootstrap.Name,
		Published: l.published(),
		Machine:   l.Bootstrap.instance,
		Objects:   map[string]string{},
	}
	variables.Account.Tags["openshift-install/bootstrap"] = "true"
	return variables
}

// signedStub returns the bootstrap machine's user data. Signing asks AWS nothing, so the bucket need not exist yet.
func signedStub(ctx context.Context, client *s3.Client, bucket string, uploads platform.Uploads) ([]byte, error) {
	signer := s3.NewPresignClient(client, s3.WithPresignExpires(urlLifetime))
	staged := ignition.Staged{ConfigSHA256: uploads.Config.SHA256}
	for key, url := range map[string]*string{
		uploads.Config.Name: &staged.ConfigURL,
		uploads.Agent.Name:  &staged.AgentURL,
		uploads.Bundle.Name: &staged.BundleURL,
	} {
		request, err := signer.PresignGetObject(ctx, &s3.GetObjectInput{Bucket: &bucket, Key: &key})
		if err != nil {
			return nil, fmt.Errorf("signing the URL of %s: %w", key, err)
		}
		*url = request.URL
	}
	stub, err := ignition.Stub(staged)
	if len(stub) > maxUserData {
		return nil, fmt.Errorf("your session token makes the bootstrap machine's user data %d bytes, and EC2 takes %d; "+
			"use a session with fewer tags and policies", len(stub), maxUserData)
	}
	return stub, err
}
