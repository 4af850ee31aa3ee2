package ignition

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/coreos/ignition/v2/config/util"
	"github.com/coreos/ignition/v2/config/v3_3"
	"github.com/coreos/ignition/v2/config/v3_3/types"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/ignition/internal/spec"
	"github.com/installer/installer/pkg/installconfig"
)

// Snippet is a user's addition to a pool's config.
type Snippet struct {
	// Source names the file that it came from.
	Source string       `json:"source"`
	Config types.Config `json:"config"`
	// Warnings name the parts that will have no effect.
	Warnings []string `json:"-"`
}

// ParseSnippet checks an Ignition config in JSON, of version 2 or 3. Its errors give places, never contents.
func ParseSnippet(source string, text json.RawMessage) (Snippet, error) {
	config, warnings, err := spec.Read(text)
	if err != nil {
		return Snippet{}, err
	}
	return Snippet{Source: source, Config: config, Warnings: append(warnings, forOtherSoftware(config)...)}, nil
}

// CheckSnippets finds the clashes of a pool's snippets with what is ours, before there are keys or a release.
func CheckSnippets(config *installconfig.Config, pool Pool) error {
	_, err := role(Cluster{Config: config, Release: api.Release{Components: []api.Component{{Name: api.AgentComponent}, {Name: "pause"}}}}, pool)
	return err
}

// merge adds snippets to a finished role. Of two that set the same thing, the later wins.
func (b *builder) merge(snippets []Snippet, site api.Site) {
	configs, errs := []types.Config{b.config}, []error{b.err}
	for _, snippet := range snippets {
		theirs := withoutLeftovers(b.config, snippet.Config)
		for _, problem := range append(clashes(b.config, theirs), unhonoured(site, theirs)...) {
			errs = append(errs, fmt.Errorf("%s: %s", snippet.Source, problem))
		}
		configs = append(configs, theirs)
	}
	dropReplacedContents(configs)
	b.config, b.err = mergeAll(configs), errors.Join(errs...)
}

// dropReplacedContents keeps a merge from pairing a file's later source with its earlier compression or digest.
func dropReplacedContents(configs []types.Config) {
	replaced := map[string]bool{}
	for n := range slices.Backward(configs) {
		files := slices.Clone(configs[n].Storage.Files)
		for i, file := range files {
			if replaced[file.Path] {
				files[i].Contents = types.Resource{}
			} else if file.Contents.Source != nil {
				replaced[file.Path] = true
			}
		}
		configs[n].Storage.Files = files
	}
}

// mergeAll merges by halves. Each merge copies both sides, so one after another would take quadratic time.
func mergeAll(configs []types.Config) types.Config {
	if len(configs) == 1 {
		return configs[0]
	}
	half := (len(configs) + 1) / 2
	return v3_3.Merge(mergeAll(configs[:half]), mergeAll(configs[half:]))
}

// withoutLeftovers drops what asks only that one of our units be as it is, such as `enabled: true` beside a drop-in for kubelet.
func withoutLeftovers(ours, theirs types.Config) types.Config {
	theirs.Systemd.Units = slices.Clone(theirs.Systemd.Units)
	for i, unit := range theirs.Systemd.Units {
		n := slices.IndexFunc(ours.Systemd.Units, func(own types.Unit) bool { return own.Name == unit.Name })
		if n < 0 {
			continue
		}
		masked := util.IsTrue(ours.Systemd.Units[n].Mask)
		if util.IsTrue(unit.Mask) == masked {
			unit.Mask = nil
		}
		if util.IsTrue(unit.Enabled) != masked {
			unit.Enabled = nil
		}
		if util.NilOrEmpty(unit.Contents) {
			unit.Contents = nil
		}
		theirs.Systemd.Units[i] = unit
	}
	return theirs
}

// ownFolders are filled by the agent as well as by Ignition.
var ownFolders = []string{api.ConfigDir + "/", path.Dir(api.BinDir) + "/"}

func clashes(ours, theirs types.Config) (problems []string) {
	taken := paths(ours.Storage)
	for _, unit := range ours.Systemd.Units {
		taken = append(taken, "/etc/systemd/system/"+unit.Name)
		for _, dropin := range unit.Dropins {
			taken = append(taken, dropinPath(unit, dropin))
		}
	}
	wanted := paths(theirs.Storage)
	for _, unit := range theirs.Systemd.Units {
		isOurs := slices.ContainsFunc(ours.Systemd.Units, func(own types.Unit) bool { return own.Name == unit.Name })
		if isOurs && (unit.Contents != nil || unit.Enabled != nil || unit.Mask != nil) {
			problems = append(problems, fmt.Sprintf("the unit %s is the installer's; change it with a drop-in", unit.Name))
		}
		for _, dropin := range unit.Dropins {
			wanted = append(wanted, dropinPath(unit, dropin))
		}
	}
	for _, name := range wanted {
		inOwnFolder := slices.ContainsFunc(ownFolders, func(folder string) bool { return strings.HasPrefix(name+"/", folder) })
		if name == api.PullSecretFile {
			problems = append(problems, fmt.Sprintf("%q is the installer's; put the logins in pullSecret", name))
		} else if slices.Contains(taken, name) || inOwnFolder && path.Dir(name) != kubeletFolder {
			problems = append(problems, fmt.Sprintf("%q is the installer's; choose another path", name))
		}
	}
	return problems
}

func dropinPath(unit types.Unit, dropin types.Dropin) string {
	return "/etc/systemd/system/" + unit.Name + ".d/" + dropin.Name
}

func paths(storage types.Storage) (names []string) {
	for _, file := range storage.Files {
		names = append(names, path.Clean(file.Path))
	}
	for _, folder := range storage.Directories {
		names = append(names, path.Clean(folder.Path))
	}
	for _, link := range storage.Links {
		names = append(names, path.Clean(link.Path))
	}
	return names
}

func unhonoured(site api.Site, config types.Config) (problems []string) {
	for _, field := range []struct {
		name  string
		size  int
		fixed bool
	}{
		{"storage.disks", len(config.Storage.Disks), site.FixedDisks},
		{"storage.raid", len(config.Storage.Raid), site.FixedDisks},
		{"storage.luks", len(config.Storage.Luks), site.FixedDisks},
		{"storage.filesystems", len(config.Storage.Filesystems), site.FixedDisks},
		{"kernelArguments", len(config.KernelArguments.ShouldExist) + len(config.KernelArguments.ShouldNotExist), site.FixedKernel},
	} {
		if field.size > 0 && field.fixed {
			problems = append(problems, field.name+" cannot be honoured on this platform's machines; remove it")
		}
	}
	return problems
}
