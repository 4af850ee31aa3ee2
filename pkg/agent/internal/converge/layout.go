package converge

import (
	"os"
	"path"
	"slices"
	"strings"

	"github.com/coreos/ignition/v2/config/util"
	"github.com/coreos/ignition/v2/config/v3_3/types"
	"github.com/vincent-petithory/dataurl"

	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/api"
)

const (
	unitDir = "/etc/systemd/system"
	// osUnitDir is a link to the one in /usr on most systems.
	osUnitDir  = "/lib/systemd/system"
	presetFile = "/etc/systemd/system-preset/20-ignition.preset"
)

// entry is what a revision asks of one path.
type entry struct {
	kind      kind
	overwrite bool
	mode      *int
	user      types.NodeUser
	group     types.NodeGroup
	// contents has no source for a file that keeps what it has, and is at most appended to.
	contents types.Resource
	appends  []types.Resource
	target   string
}

// sources are the parts of a file's content, in order.
func (e entry) sources() []types.Resource { return append([]types.Resource{e.contents}, e.appends...) }

func (e entry) keepsContent() bool { return e.kind == file && e.contents.Source == nil }

// layout is a revision as the paths that it sets, with its units as files and links.
type layout struct {
	config  types.Config
	agent   api.AgentConfig
	entries map[string]entry
}

func (n Node) layout(r revision.Revision) (layout, error) {
	config, err := r.Config()
	if err != nil {
		return layout{}, err
	}
	l := layout{config: config, entries: map[string]entry{}}
	add := func(node types.Node, e entry) {
		e.overwrite, e.user, e.group = util.IsTrue(node.Overwrite), node.User, node.Group
		l.entries[path.Clean(node.Path)] = e
	}
	for _, f := range config.Storage.Files {
		add(f.Node, entry{kind: file, mode: f.Mode, contents: f.Contents, appends: f.Append})
	}
	for _, d := range config.Storage.Directories {
		add(d.Node, entry{kind: folder, mode: d.Mode})
	}
	for _, link := range config.Storage.Links {
		e := entry{kind: symlink, target: text(link.Target)}
		if util.IsTrue(link.Hard) {
			e.kind = hardLink
		}
		add(link.Node, e)
	}
	for _, unit := range config.Systemd.Units {
		n.addUnit(l, unit)
	}
	for _, unit := range config.Systemd.Units {
		if unit.Enabled != nil {
			n.addEnabling(l, unit.Name, *unit.Enabled, nil)
		}
	}
	l.agent, err = r.Agent()
	return l, err
}

func text(s *string) string {
	if s == nil {
		return ""
	}
	return *s
}

func inline(content []byte) types.Resource {
	return types.Resource{Source: new(dataurl.EncodeBytes(content))}
}

func dropinPath(unit types.Unit, dropin types.Dropin) string {
	return path.Join(unitDir, unit.Name+".d", dropin.Name)
}

func (n Node) addUnit(l layout, unit types.Unit) {
	name := path.Join(unitDir, unit.Name)
	for _, dropin := range unit.Dropins {
		if dropin.Contents != nil {
			l.entries[dropinPath(unit, dropin)] = entry{kind: file, overwrite: true, contents: inline([]byte(*dropin.Contents))}
		}
	}
	target, _ := os.Readlink(n.path(name)) // most units are no link
	switch {
	case util.IsTrue(unit.Mask):
		l.entries[name] = entry{kind: symlink, overwrite: true, target: os.DevNull}
	case util.NotEmpty(unit.Contents):
		l.entries[name] = entry{kind: file, overwrite: true, contents: inline([]byte(*unit.Contents))}
	case unit.Mask != nil && (target == os.DevNull || target == ""):
		if _, err := os.Stat(n.path(name)); err != nil || target != "" {
			l.entries[name] = entry{kind: absent, overwrite: true}
		}
	}
}

// addEnabling adds the links of `systemctl enable`, or their absence. As entries they go back with all other files.
func (n Node) addEnabling(l layout, unit string, enabled bool, seen []string) {
	if slices.Contains(seen, unit) {
		return
	}
	source, content := n.unitFile(l, unit)
	e := entry{kind: absent, overwrite: true}
	if enabled {
		e.kind, e.target = symlink, source
	}
	install := installSection(content + "\n" + l.dropins(unit))
	name := unit
	if instances := install["DefaultInstance"]; len(instances) > 0 {
		name = strings.Replace(unit, "@.", "@"+instances[0]+".", 1)
	}
	for key, suffix := range map[string]string{"WantedBy": ".wants", "RequiredBy": ".requires", "UpheldBy": ".upholds"} {
		for _, other := range install[key] {
			l.entries[path.Join(unitDir, other+suffix, name)] = e
		}
	}
	for _, alias := range install["Alias"] {
		l.entries[path.Join(unitDir, alias)] = e
	}
	for _, other := range install["Also"] {
		n.addEnabling(l, other, enabled, append(seen, unit))
	}
}

// unitFile finds a unit, or its template, in the revision or else in the operating system.
func (n Node) unitFile(l layout, unit string) (name, content string) {
	for _, candidate := range []string{unit, template(unit)} {
		name = path.Join(unitDir, candidate)
		if _, ok := l.entries[name]; ok && l.entries[name].kind != absent {
			return name, l.text(name)
		}
		name = path.Join(osUnitDir, candidate)
		if data, err := os.ReadFile(n.path(name)); err == nil {
			return name, string(data)
		}
	}
	return "", ""
}

// template is getty@.service for getty@tty1.service, and the unit itself if it is no instance.
func template(unit string) string {
	if prefix, _, ok := strings.Cut(unit, "@"); ok {
		return prefix + "@" + path.Ext(unit)
	}
	return unit
}

func installSection(unit string) map[string][]string {
	values, section := map[string][]string{}, ""
	for line := range strings.Lines(strings.ReplaceAll(unit, "\\\n", " ")) {
		line = strings.TrimSpace(line)
		key, value, assigns := strings.Cut(line, "=")
		key = strings.TrimSpace(key)
		switch {
		case strings.HasPrefix(line, "["):
			section = line
		case section != "[Install]" || !assigns:
		case value == "":
			delete(values, key)
		default:
			values[key] = append(values[key], strings.Fields(value)...)
		}
	}
	return values
}

// text is what the revision itself holds of a file.
func (l layout) text(name string) string {
	var all strings.Builder
	e := l.entries[name]
	for _, resource := range e.sources() {
		if isInline(resource) {
			data, _ := decodeInline(resource) // the installer has validated it, and writing it would fail
			all.Write(data)
		}
	}
	return all.String()
}

// within lists the entries directly in a folder, in the order of their names.
func (l layout) within(dir string) (names []string) {
	for name := range l.entries {
		if path.Dir(name) == dir {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (l layout) dropins(unit string) string {
	var all strings.Builder
	for _, name := range l.within(path.Join(unitDir, unit+".d")) {
		all.WriteString(l.text(name) + "\n")
	}
	return all.String()
}

// presets are the lines that Ignition writes for the enabled units.
func (l layout) presets() (lines []string) {
	instances := map[string][]string{}
	for _, unit := range l.config.Systemd.Units {
		if util.IsTrue(unit.Enabled) {
			_, instance, _ := strings.Cut(strings.TrimSuffix(unit.Name, path.Ext(unit.Name)), "@")
			instances[template(unit.Name)] = append(instances[template(unit.Name)], instance)
		}
	}
	for name, list := range instances {
		lines = append(lines, strings.TrimSpace("enable "+name+" "+strings.Join(list, " ")))
	}
	slices.Sort(lines)
	return lines
}
