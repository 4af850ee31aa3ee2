package restore

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/command"
	"github.com/installer/installer/pkg/install/internal/output"
)

// Directory writes a backup's files into the directory, and replaces none. It touches no cluster.
func Directory(env *command.Env, from string, identityFiles []string) error {
	file, err := os.Open(from)
	if err != nil {
		return err
	}
	defer file.Close()
	b, err := readBackup(file, identityFiles)
	if err != nil {
		return refuseFile(from, err)
	}
	if err := env.MakeDir(); err != nil {
		return err
	}
	unlock, err := env.Lock()
	if err != nil {
		return err
	}
	defer unlock()
	defer asset.Empty(env.Dir).Close()

	var missing []api.File
	var inTheWay []string
	for _, file := range b.Files {
		switch has, err := os.ReadFile(env.Dir.Join(file.Path)); {
		case errors.Is(err, fs.ErrNotExist):
			missing = append(missing, file)
		case err != nil || !bytes.Equal(has, file.Data):
			inTheWay = append(inTheWay, file.Path)
		}
	}
	if inTheWay != nil {
		return fmt.Errorf("%s has other versions of the backup's files: %s. Nothing was changed. Give --dir a new directory", env.Dir.Path, output.Summarize(inTheWay))
	}
	// The state comes last, or a run that is cut short would look as if the user had removed the rest.
	if i := slices.IndexFunc(missing, func(f api.File) bool { return f.Path == asset.StateFile }); i >= 0 {
		missing[i], missing[len(missing)-1] = missing[len(missing)-1], missing[i]
	}
	for _, file := range missing {
		if err := env.Dir.WriteFile(file.Path, file.Data); err != nil {
			return err
		}
	}
	env.Log.Infof("%s is the directory of cluster %s as of %s. No cluster was touched", env.Dir.Path, b.Index.InfraID, b.Index.Created.Format("2006-01-02 15:04:05 UTC"))
	return nil
}
