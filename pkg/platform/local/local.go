// Package local is the platform whose machines are containers on this host.
package local

import (
	"github.com/sirupsen/logrus"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/platform"
)

// Platform runs each machine under runc, with systemd and a network namespace of its own.
type Platform struct {
	log logrus.FieldLogger
}

var _ platform.Stopper = (*Platform)(nil)

// New returns the platform.
func New(log logrus.FieldLogger) *Platform { return &Platform{log: log} }

// Name implements platform.Platform.
func (*Platform) Name() string { return "local" }

// Describe implements platform.Provisioner.
func (*Platform) Describe(_ *installconfig.Config, metadata *api.Metadata) {
	metadata.Local = &api.LocalMetadata{}
}
