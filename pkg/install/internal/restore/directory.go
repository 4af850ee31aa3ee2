package restore

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/install/internal/command"
	"github.com/installer/installer/pkg/install/internal/output"
	"github.com/installer/installer/pkg/install/internal/plan"
	"github.com/installer/installer/pkg/installconfig"
)

// restoreDirectoryFirst is for a cluster whose directory is lost, or was cleared by `destroy cluster`.
func restoreDirectoryFirst(env *command.Env, o Options) error {
	entries, _ := os.ReadDir(env.Dir.Path) // one that does not exist is made
	isOther := func(e fs.DirEntry) bool {
		return !strings.HasPrefix(e.Name(), ".") && e.Name() != filepath.Base(o.From)
	}
	if !env.Dir.Has(installconfig.FileName) && slices.ContainsFunc(entries, isOther) {
		return fmt.Errorf("%s is no install directory, and is not empty. Check --dir, or run `restore directory` first", env.Dir.Path)
	}
	if !o.DryRun {
		return Directory(env, o.From, o.Identities)
	}
	file, err := os.Open(o.From)
	if err != nil {
		return err
	}
	defer file.Close()
	b, err := readBackup(file, o.Identities)
	if err != nil {
		return refuseFile(o.From, err)
	}
	return plan.Document{Steps: []plan.Step{
		{Action: "restore", Targets: []string{"the directory"}},
		{Action: "restore", Targets: []string{"cluster " + b.Index.InfraID}, Changes: []string{"etcd's data", "any machine that is missing"}},
	}}.Write(o.Output, o.Format)
}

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
	env.Log.Infof("%s is the directory of cluster %s as of %s", env.Dir.Path, b.Index.InfraID, output.Time(b.Index.Created))
	return nil
}
