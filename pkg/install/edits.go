package install

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/asset"
	"github.com/installer/installer/pkg/ignition"
	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/manifests"
)

// largestChecked spares us parsing a bootstrap.ign that carries the release, which takes a gigabyte.
const largestChecked = 16 << 20

// identityFiles serve only the cluster that they were made for.
var identityFiles = []string{
	bootstrapFile, api.MasterPool + ignitionSuffix, workerPool + ignitionSuffix, kubeconfigFile, passwordFile, metadataFile,
}

// checkForeignFiles stops a second identity from being made beside the files of a first.
func (c *creation) checkForeignFiles() error {
	found := slices.Clone(identityFiles)
	for name, purpose := range manifests.BuiltIn() {
		if purpose.Identity && !c.store.Has(manifestsID) {
			found = append(found, name)
		}
	}
	found = slices.DeleteFunc(slices.Sorted(slices.Values(found)), func(name string) bool { return !c.dir.Has(name) })
	switch {
	case c.store.Has(metadataID) || len(found) == 0:
		return nil
	case slices.Contains(found, metadataFile):
		return fmt.Errorf("%s names a cluster for which there is no state in %s, and a new identity would orphan that cluster. "+
			"Put the state file back, run `destroy cluster`, or use another directory", metadataFile, asset.StateFile)
	}
	return fmt.Errorf("%s came from an install for which there is no state in %s; move that elsewhere, or use another directory",
		strings.Join(found, ", "), asset.StateFile)
}

// checkEdits tells the user which edits count, and refuses those that cannot.
func (c *creation) checkEdits(stage Stage) error {
	entries, err := c.Survey()
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if entry.Status == asset.Edited && (entry.Path == metadataFile || entry.Path == passwordFile) {
			return fmt.Errorf("%s is a record, and editing it changes nothing in the cluster; remove it, and it is written again", entry.Path)
		}
	}
	if c.store.Sealed() {
		return c.checkLateEdits(stage, entries)
	}
	if stage == InstallConfig || stage == ManifestTemplates {
		return nil
	}
	if err := c.checkStrays(); err != nil {
		return err
	}
	c.reportEdits(entries)
	if stage == Manifests {
		return nil
	}
	var errs []error
	for _, entry := range entries {
		if entry.Status == asset.Edited && strings.HasSuffix(entry.Path, ignitionSuffix) {
			errs = append(errs, c.checkIgnition(entry.Path))
		}
	}
	return errors.Join(errs...)
}

func (c *creation) reportEdits(entries []asset.Entry) {
	paths := map[asset.Status][]string{}
	for _, entry := range entries {
		paths[entry.Status] = append(paths[entry.Status], entry.Path)
	}
	c.warnOfEdits(entries)
	for _, status := range []asset.Status{asset.Edited, asset.Added, asset.Removed} {
		if len(paths[status]) > 0 {
			c.log.Infof("Keeping what you %s: %s", status, summarize(paths[status]))
		}
	}
	if len(paths[asset.Lost]) > 0 {
		c.log.Infof("Gone, and restored by the stage that needs them: %s", summarize(paths[asset.Lost]))
	}
}

// warnOfEdits names the edits to built-in manifests that may not do what the user hopes.
func (c *creation) warnOfEdits(entries []asset.Entry) {
	builtIn := manifests.BuiltIn()
	for _, entry := range entries {
		switch purpose, ours := builtIn[entry.Path]; {
		case entry.Status == asset.Added && ours:
			c.log.Warnf("%s takes the place of a generated file, and may not agree with %s; remove it to have it generated", entry.Path, installconfig.FileName)
		case entry.Status == asset.Edited && purpose.Record:
			c.log.Warnf("%s is a record: it goes into the cluster as edited, but the cluster is built from %s", entry.Path, installconfig.FileName)
		case entry.Status == asset.Removed && purpose.Needed:
			c.log.Warnf("The install cannot complete without %s, unless your own manifests bring the same objects", entry.Path)
		}
	}
}

// checkStrays keeps a file that was meant as a manifest from being left out in silence.
func (c *creation) checkStrays() error {
	names, err := c.dir.List(templatesFolder, manifestsFolder, openshiftFolder)
	var ignored []string
	for _, name := range names {
		if !manifests.IsManifest(name) {
			ignored = append(ignored, name)
		} else if !c.dir.Has(name) {
			return fmt.Errorf("%s is a link to a file that does not exist; correct the link or remove it", name)
		}
	}
	if ignored != nil {
		c.log.Warnf("Ignoring %s: a manifest's name ends in .yaml, .yml or .json", summarize(ignored))
	}
	return err
}

func (c *creation) checkIgnition(name string) error {
	file, err := os.Open(c.dir.Join(name))
	if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || info.Size() >= largestChecked {
		return err
	}
	if err := ignition.Validate(file); err != nil {
		return fmt.Errorf("%s: %w\nCorrect it, or remove it and run `create ignition-configs`", name, err)
	}
	return nil
}

// summarize lists names, or the first few of many.
func summarize(names []string) string {
	const most = 5
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
