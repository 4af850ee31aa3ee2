package install

import (
	"io"

	"github.com/installer/installer/pkg/install/internal/output"
	"github.com/installer/installer/pkg/install/internal/workdir"
	"github.com/installer/installer/pkg/installconfig"
)

// Validate checks the config offline, and writes nothing in the directory.
// Given a format, it prints the config with its defaults and without its secrets.
func (i *Installer) Validate(w io.Writer, format Format) error {
	config, err := workdir.ReadConfig(i.env)
	if err != nil {
		return err
	}
	i.env.Log.Infof("%s is valid", installconfig.FileName)
	if format == "" {
		return nil
	}
	return output.Encode(w, output.Format(format), config.Redacted())
}
