// Package aws is the platform of Amazon Web Services. OpenTofu creates a cluster, and the SDK finds and removes it.
package aws

import (
	"github.com/sirupsen/logrus"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/platform"
)

// Platform makes clusters in the account that the user's credentials belong to.
type Platform struct {
	log logrus.FieldLogger
	ask platform.Prompter

	sweeps sweeps
}

var (
	_ platform.Specifier = (*Platform)(nil)
	_ platform.Planner   = (*Platform)(nil)
)

// New returns the platform. Without a terminal, ask is nil.
func New(log logrus.FieldLogger, ask platform.Prompter) *Platform {
	return &Platform{log: log, ask: ask}
}

// Name implements platform.Platform.
func (*Platform) Name() string { return "aws" }

// owned is the value of clusterTag on all that the cluster makes.
const owned = "owned"

const clusterIDTag = "openshiftClusterID"

func clusterTag(infraID string) string { return "kubernetes.io/cluster/" + infraID }

// Describe implements platform.Provisioner.
func (*Platform) Describe(config *installconfig.Config, metadata *api.Metadata) {
	metadata.AWS = &api.AWSMetadata{
		Region:        config.Platform.AWS.Region,
		ClusterDomain: config.ClusterDomain(),
		Identifier: []map[string]string{
			{clusterTag(metadata.InfraID): owned},
			{clusterIDTag: metadata.ClusterID},
		},
	}
	for _, endpoint := range config.Platform.AWS.ServiceEndpoints {
		metadata.AWS.ServiceEndpoints = append(metadata.AWS.ServiceEndpoints, api.AWSServiceEndpoint(endpoint))
	}
}
