package gcp

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/ignition"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/gcp/internal/google"
	"github.com/installer/installer/pkg/platform/gcp/internal/owned"
	"github.com/installer/installer/pkg/platform/internal/pause"
)

// bootTime is far more than a bootstrap machine takes to fetch its files and serve.
const bootTime = 10 * time.Minute

// bootstrapVariables are described in data/terraform/gcp/bootstrap.
type bootstrapVariables struct {
	commonVariables
	Name      string      `json:"name"`
	Published bool        `json:"published"`
	Network   google.Link `json:"network"`
	Subnet    google.Link `json:"subnet"`
	Machine   machine     `json:"machine"`
	UserData  string      `json:"user_data"`
}

func (l *layout) bootstrapVariables(made clusterOutputs) bootstrapVariables {
	return bootstrapVariables{
		commonVariables: l.commonVariables(), Name: owned.BootstrapName(l.infraID()), Published: l.publicZone != nil,
		Network: made.Network, Subnet: made.Subnets["master"], Machine: l.bootstrap,
	}
}

// prepareBootstrap fills the bucket, unless a machine that may be reading from it exists.
func (p *Platform) prepareBootstrap(ctx context.Context, l *layout, made clusterOutputs) (*bootstrapVariables, error) {
	if item, exists := l.found.Find(owned.Instance, owned.BootstrapName(l.infraID())); exists {
		stuck, err := l.isStuck(ctx, item.SelfLink, made)
		if err != nil || !stuck {
			return new(l.bootstrapVariables(made)), err
		}
		p.log.Infof("The bootstrap machine does not serve after %s, and its token may have expired. Making it again...", bootTime)
		if err := item.Delete(ctx); err != nil {
			return nil, err
		}
		l.found = slices.DeleteFunc(l.found, func(other owned.Item) bool { return other.ID == item.ID })
	}
	variables := l.bootstrapVariables(made)
	stub, err := p.stage(ctx, l)
	variables.UserData = string(stub)
	return &variables, err
}

// stage uploads bootstrap.ign and the release, and returns the user data that fetches them.
func (p *Platform) stage(ctx context.Context, l *layout) ([]byte, error) {
	bucket := owned.BootstrapName(l.infraID())
	uploads, err := l.cluster.Uploads()
	if err != nil {
		return nil, err
	}
	if err := l.ensureBucket(ctx, bucket); err != nil {
		return nil, fmt.Errorf("creating the bucket %s: %w", bucket, err)
	}
	p.log.Infof("Uploading the release to the bucket %s...", bucket)
	for _, upload := range []platform.Upload{uploads.Config, uploads.Agent, uploads.Bundle} {
		if err := l.client.Upload(ctx, bucket, upload.Name, upload.Path, upload.Size); err != nil {
			return nil, fmt.Errorf("uploading %s: %w", upload.Name, err)
		}
	}
	fresh, err := p.freshClient(ctx)
	if err != nil {
		return nil, err
	}
	token, err := fresh.ReadToken(ctx, bucket)
	if err != nil {
		return nil, fmt.Errorf("getting the bootstrap machine's token for the bucket: %w", err)
	}
	return ignition.Stub(ignition.Staged{
		ConfigURL: google.DownloadURL(bucket, uploads.Config.Name), ConfigSHA256: uploads.Config.SHA256,
		StagedRelease: api.StagedRelease{
			AgentURL: google.DownloadURL(bucket, uploads.Agent.Name), BundleURL: google.DownloadURL(bucket, uploads.Bundle.Name),
			Header: api.Header{Name: "Authorization", Value: "Bearer " + token},
		},
	})
}

// freshClient has a token that outlasts the machine's boot. The metadata server of an instance gives out the same one until it has five minutes left.
func (p *Platform) freshClient(ctx context.Context) (*google.Client, error) {
	for minutes := 0; ; minutes++ {
		c, err := google.Open()
		if err != nil || minutes > 10 || !c.TokenEndsSoon() {
			return c, err
		}
		p.log.Info("Waiting for a newer access token, since the bootstrap machine's would end too soon...")
		if err := pause.For(ctx, time.Minute); err != nil {
			return nil, err
		}
	}
}

// ensureBucket makes sure that the cluster's keys go to no bucket that someone else has made with this name.
func (l *layout) ensureBucket(ctx context.Context, name string) error {
	project := l.settings().ProjectID
	refusal := l.client.CreateBucket(ctx, project, l.settings().Region, google.Bucket{Name: name, Labels: l.commonVariables().Labels})
	if refusal == nil {
		return nil
	}
	buckets, _ := l.client.Buckets(ctx, project, name) // the refusal says more
	if slices.ContainsFunc(buckets, func(b google.Bucket) bool {
		return b.Name == name && slices.Contains(owned.Owners("", b.Labels), l.infraID())
	}) {
		return nil
	}
	return refusal
}

// isStuck is true of a bootstrap machine that has run for long and is silent, while nothing serves configs.
func (l *layout) isStuck(ctx context.Context, link google.Link, made clusterOutputs) (bool, error) {
	instance, err := google.Get[google.Instance](ctx, l.client, link.URL())
	if err != nil || instance.Status != "RUNNING" || time.Since(instance.Created) < bootTime {
		return false, err
	}
	// The node API listens once Ignition has fetched its config, and still does after the masters have taken over.
	dialer := net.Dialer{Timeout: 10 * time.Second}
	if conn, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(instance.OuterAddress(), strconv.Itoa(api.JournalPort))); err == nil {
		return false, conn.Close()
	}
	service := google.Link("projects/" + l.settings().ProjectID + "/regions/" + l.settings().Region + "/backendServices/" + l.infraID() + "-config")
	for name := range l.instanceGroups() {
		if serves, err := l.client.HasHealthy(ctx, service, made.InstanceGroups[name]); serves || err != nil {
			return false, err
		}
	}
	return true, nil
}

// balanceBootstrap puts the machine into its instance group, starts it if it is off, and returns its address. Its deletion takes it out again.
func (l *layout) balanceBootstrap(ctx context.Context, made clusterOutputs) (string, error) {
	link := google.Link("projects/" + l.settings().ProjectID + "/zones/" + l.bootstrap.Zone + "/instances/" + owned.BootstrapName(l.infraID()))
	instance, err := google.Get[google.Instance](ctx, l.client, link.URL())
	if err == nil && instance.IsOff() {
		if err = l.client.Act(ctx, link, "start"); err == nil {
			return l.balanceBootstrap(ctx, made) // for its new address
		}
	}
	if err == nil {
		err = l.client.Join(ctx, made.InstanceGroups[instanceGroup{api.BootstrapPool, l.bootstrap.Zone}.name(l.infraID())], instance.SelfLink)
	}
	if err != nil {
		return "", fmt.Errorf("adding the bootstrap machine to the internal balancer: %w", err)
	}
	return instance.OuterAddress(), nil
}
