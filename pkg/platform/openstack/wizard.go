package openstack

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/openstack/internal/cloud"
)

// Interview implements platform.Interviewer. Every choice that it offers comes from the cloud.
func (*Platform) Interview(ctx context.Context, ask platform.Prompter) (platform.Answers, error) {
	settings := &installconfig.OpenStack{DefaultMachinePlatform: &installconfig.OpenStackPool{}}
	var err error
	if settings.Cloud, err = askCloud(ctx, ask); err != nil {
		return platform.Answers{}, err
	}
	at := cloud.Location{Name: settings.Cloud}.Complete()
	session, err := cloud.SignIn(ctx, at)
	if err != nil {
		return platform.Answers{}, err
	}
	question := platform.Question{Message: "Region", Help: "The region in which the cluster is made.", Default: at.Region}
	if settings.Region, err = ask.Select(ctx, question, session.Regions); err != nil {
		return platform.Answers{}, err
	}
	c, err := session.In(settings.Region)
	if err != nil {
		return platform.Answers{}, err
	}
	if settings.ExternalNetwork, err = askExternalNetwork(ctx, ask, c); err != nil {
		return platform.Answers{}, err
	}
	settings.DefaultMachinePlatform.Type, err = askFlavor(ctx, ask, c)
	return platform.Answers{Platform: installconfig.Platform{OpenStack: settings}}, err
}

// askCloud asks nothing where there is no clouds.yaml, which leaves the OS_* variables.
func askCloud(ctx context.Context, ask platform.Prompter) (string, error) {
	names, err := cloud.Names()
	if err != nil || len(names) == 0 {
		return "", err
	}
	return ask.Select(ctx, platform.Question{Message: "Cloud", Help: "An entry of your clouds.yaml.", Default: os.Getenv("OS_CLOUD")}, names)
}

func askExternalNetwork(ctx context.Context, ask platform.Prompter, c *cloud.Cloud) (string, error) {
	all, err := c.ExternalNetworks(ctx)
	if err != nil {
		return "", err
	}
	var names []string
	for _, network := range all {
		names = append(names, network.Name)
	}
	if len(names) == 0 {
		return "", errors.New("the region has no external network, and the API needs a floating IP from one")
	}
	return ask.Select(ctx, platform.Question{Message: "External Network", Help: "The network that provides the API's floating IP."}, names)
}

func askFlavor(ctx context.Context, ask platform.Prompter, c *cloud.Cloud) (string, error) {
	all, err := c.Flavors(ctx)
	if err != nil {
		return "", err
	}
	var names []string
	for _, flavor := range all {
		if (size{flavor.VCPUs, flavor.RAM, flavor.Disk}).covers(masterSize) {
			names = append(names, flavor.Name)
		}
	}
	if len(names) == 0 {
		return "", fmt.Errorf("no flavor has the %s that a master needs; if only the disk is short, write %s yourself, with a rootVolume", masterSize, installconfig.FileName)
	}
	help := fmt.Sprintf("The flavor of every machine. Those listed have at least %s, and the smallest comes first.", masterSize)
	return ask.Select(ctx, platform.Question{Message: "Flavor", Help: help}, names)
}
