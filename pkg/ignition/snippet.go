package ignition

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/coreos/ignition/v2/config/v3_3"
	"github.com/coreos/ignition/v2/config/v3_3/types"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/installconfig"
)

// Snippet is a user's addition to a pool's config.
type Snippet struct {
	// Source names the file that it came from.
	Source string       `json:"source"`
	Config types.Config `json:"config"`
}

// ParseSnippet checks an Ignition config in JSON. Its errors give places, never contents.
func ParseSnippet(source string, text json.RawMessage) (Snippet, error) {
	var header struct {
		Variant  string         `json:"variant"`
		Ignition types.Ignition `json:"ignition"`
	}
	_ = json.Unmarshal(text, &header) // Ignition's own parser has the better words
	if header.Variant != "" {
		return Snippet{}, errors.New("this is a Butane file; run `butane` on it, and give what that writes")
	}
	config, report, err := v3_3.ParseCompatibleVersion(text)
	var problems []string
	for _, entry := range report.Entries {
		// To Ignition a key that it ignores is only worth a warning.
		if entry.Kind.IsFatal() || strings.HasPrefix(strings.ToLower(entry.Message), "unused key") {
			problems = append(problems, strings.TrimPrefix(entry.Context.String(), "$.")+": "+entry.Message)
		}
	}
	switch {
	case problems != nil:
		return Snippet{}, errors.New(strings.Join(problems, "; "))
	case err != nil:
		return Snippet{}, fmt.Errorf("not an Ignition config of version 3.0.0 to 3.3.0: %w", err)
	case !reflect.ValueOf(config.Ignition.Config).IsZero():
		return Snippet{}, errors.New("ignition.config cannot be honoured, as what it fetches cannot be checked; list that config as a snippet")
	}
	return Snippet{Source: source, Config: config}, nil
}

// CheckSnippets finds the clashes of a pool's snippets with what is ours, before there are keys or a release.
func CheckSnippets(config *installconfig.Config, pool Pool) error {
	_, err := role(Cluster{Config: config, Release: api.Release{Components: []api.Component{{Name: api.AgentComponent}, {Name: "pause"}}}}, pool)
	return err
}

// merge adds snippets to a finished role. Of two that set the same thing, the later wins.
func (b *builder) merge(snippets []Snippet, site api.Site) {
	ours := b.config
	for _, snippet := range snippets {
		for _, problem := range append(clashes(ours, snippet.Config), unhonoured(site, snippet.Config)...) {
			b.err = errors.Join(b.err, fmt.Errorf("%s: %s", snippet.Source, problem))
		}
		b.config = v3_3.Merge(b.config, snippet.Config)
	}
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
		if slices.Contains(taken, name) || name == api.PullSecretFile || inOwnFolder && path.Dir(name) != kubeletFolder {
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
