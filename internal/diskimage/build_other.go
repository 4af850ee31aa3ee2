//go:build !linux

package diskimage

import (
	"context"
	"errors"

	"github.com/sirupsen/logrus"
)

// Check says why Build would fail.
func Check() error {
	return errors.New("the node image can only be built on Linux; name an image in OPENSHIFT_INSTALL_OS_IMAGE_OVERRIDE")
}

// Build fails, as Check says.
func Build(context.Context, logrus.FieldLogger) (Files, error) {
	return Files{}, Check()
}
