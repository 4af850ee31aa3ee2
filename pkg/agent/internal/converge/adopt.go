package converge

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/coreos/ignition/v2/config/util"
	"github.com/coreos/ignition/v2/config/v3_3/types"

	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/pki"
)

// ServingPairFile has a master's own certificate for the node API, and its key.
const ServingPairFile = api.PKIDir + "/node-api.pem"

const (
	adoptDir = "/opt/cluster/adopt"
	// adoptedAgent is in a folder called bin, from which SELinux lets programs run.
	adoptedAgent = adoptDir + "/bin/" + api.AgentComponent
	adoptDropin  = unitDir + "/" + nodeAPIUnit + ".d/90-adopt.conf"
)

// optionalFiles match what an install-config may have put on a node, and may since have stopped asking for.
var optionalFiles = []string{api.PullSecretFile, api.ConfigDir + "/egress.env", api.ConfigDir + "/trust/additional.crt", api.PKIDir + "/oidc-ca.crt"}

// Adopt gives the node API to a node whose agent has none, and records what the node has as its revision.
// It restarts nothing but the node API, and can be repeated.
func (n Node) Adopt(ctx context.Context, a revision.Adoption) error {
	given, err := n.layout(a.Revision)
	if err != nil {
		return err
	}
	var own api.AgentConfig
	content, err := os.ReadFile(n.path(api.AgentConfigFile))
	if err := errors.Join(err, json.Unmarshal(content, &own)); err != nil {
		return err
	}
	if err := checkSamePool(own, given.agent); err != nil {
		return err
	}
	r, err := n.record()
	recorded := err == nil
	if _, err := os.Stat(n.path(adoptDropin)); recorded && err != nil {
		return os.RemoveAll(n.path(adoptDir)) // its own agent has the node API
	} else if r.applying() {
		return nil
	}

	if err := n.runNodeAPIFromCopy(ctx); err != nil {
		return err
	}
	recovery := path.Join(unitDir, recoverUnit)
	link := newItem(path.Join(unitDir, "sysinit.target.wants", recoverUnit), symlink, 0)
	link.Target = recovery
	items := []item{
		newItem(pki.NodeAPI.CertFile(api.PKIDir), file, 0o644).with(a.CA),
		newItem(recovery, file, 0o644).with([]byte(given.text(recovery))),
		link,
	}
	if a.ServingPair != nil {
		items = append(items, newItem(ServingPairFile, file, 0o600).with(a.ServingPair))
	}
	for _, i := range items {
		if err := errors.Join(os.MkdirAll(n.path(path.Dir(i.Path)), 0o755), n.write(i)); err != nil {
			return err
		}
	}
	// Until its first upgrade succeeds, the old agent may change keys and the pull secret, so look again each time.
	current, err := n.asOnDisk(given)
	if err != nil {
		return err
	}
	if err := n.writeState(revisionFile(current.ID()), current); err != nil {
		return err
	}
	if !recorded {
		err = n.saveRecord(record{Current: current.ID(), Adopted: current.ID()})
	} else {
		err = n.update(func(r *record) error {
			if r.Current == r.Adopted && !r.applying() {
				r.Current, r.Adopted = current.ID(), current.ID()
			}
			return nil
		})
	}
	if err != nil {
		return err
	}
	return errors.Join(n.takeEffect(ctx, items), systemctl(ctx, "try-restart", nodeAPIUnit))
}

// runNodeAPIFromCopy has the node API run from a copy of this program, for a node whose own agent has none.
func (n Node) runNodeAPIFromCopy(ctx context.Context) error {
	agent := newItem(adoptedAgent, file, 0o755)
	agent.open = fromFile("/proc/self/exe")
	if err := n.installProgram(ctx, agent); err != nil {
		return err
	}
	dropin := newItem(adoptDropin, file, 0o644).with([]byte("[Service]\nExecStart=\nExecStart=" + adoptedAgent + " journal\n"))
	return errors.Join(os.MkdirAll(n.path(path.Dir(adoptDropin)), 0o755), n.write(dropin))
}

// asOnDisk returns the given revision without what the node lacks, and with the node's own content in its files and units.
func (n Node) asOnDisk(given layout) (revision.Revision, error) {
	config := given.config
	gone := func(name string) bool {
		_, err := os.Lstat(n.path(name))
		return err != nil
	}
	read := func(name string) *string {
		if data, err := os.ReadFile(n.path(name)); err == nil {
			return new(string(data))
		}
		return nil
	}
	files := slices.Clone(config.Storage.Files)
	mirrors, _ := filepath.Glob(n.path(mirrorsDir + "/*/hosts.toml")) // the pattern is valid
	for _, name := range slices.Concat(optionalFiles, mirrors) {
		name = strings.TrimPrefix(name, n.root)
		ours := !under(name, mirrorsDir) || strings.Contains(text(read(name)), "cluster-mirror.service")
		if _, listed := given.entries[name]; !listed && ours {
			files = append(files, types.File{Node: types.Node{Path: name}, FileEmbedded1: types.FileEmbedded1{Contents: inline(nil)}})
		}
	}
	config.Storage.Files = nil
	for _, f := range files {
		content := read(f.Path)
		if content == nil {
			continue
		}
		if isInline(f.Contents) {
			if *content != given.text(f.Path) {
				f.Contents, f.Append = inline([]byte(*content)), nil
			}
		} else {
			f.Append = slices.DeleteFunc(slices.Clone(f.Append), func(r types.Resource) bool {
				added, err := decodeInline(r)
				return err == nil && !strings.Contains(*content, string(added))
			})
		}
		config.Storage.Files = append(config.Storage.Files, f)
	}
	config.Storage.Directories = slices.DeleteFunc(slices.Clone(config.Storage.Directories), func(d types.Directory) bool { return gone(d.Path) })
	config.Storage.Links = slices.DeleteFunc(slices.Clone(config.Storage.Links), func(l types.Link) bool { return gone(l.Path) })

	units := slices.Clone(config.Systemd.Units)
	if mirror := "cluster-mirror.service"; !slices.Contains(given.units(), mirror) {
		units = append(units, types.Unit{Name: mirror, Enabled: new(true), Contents: new("")})
	}
	config.Systemd.Units = nil
	for _, unit := range units {
		name := path.Join(unitDir, unit.Name)
		if (unit.Contents != nil || util.IsTrue(unit.Mask)) && gone(name) {
			continue
		} else if unit.Contents != nil {
			unit.Contents = read(name)
		}
		unit.Dropins = slices.Clone(unit.Dropins)
		for i, dropin := range unit.Dropins {
			unit.Dropins[i].Contents = read(dropinPath(unit, dropin))
		}
		config.Systemd.Units = append(config.Systemd.Units, unit)
	}
	config.Passwd = n.accountsOnDisk(given)
	return json.Marshal(config)
}

func (n Node) accountsOnDisk(given layout) (passwd types.Passwd) {
	for _, group := range given.config.Passwd.Groups {
		if _, exists := lookUp("group", group.Name); exists {
			passwd.Groups = append(passwd.Groups, group)
		}
	}
	users := slices.Clone(given.config.Passwd.Users)
	if core, listed := given.user("core"); !listed {
		users = append(users, core)
	}
	configured, _ := os.ReadFile(n.path(api.SSHKeysFile)) // without it, no key is taken back
	for _, user := range users {
		owner, exists := lookUp("passwd", user.Name)
		if !exists {
			continue
		}
		ours := append(given.keys(user.Name), strings.Split(string(configured), "\n")...)
		present, _ := os.ReadFile(n.path(path.Join(owner.home, keysFile))) // a user may have no keys
		user.SSHAuthorizedKeys = nil
		for key := range strings.SplitSeq(string(present), "\n") {
			if key != "" && slices.Contains(ours, key) {
				user.SSHAuthorizedKeys = append(user.SSHAuthorizedKeys, types.SSHAuthorizedKey(key))
			}
		}
		passwd.Users = append(passwd.Users, user)
	}
	return passwd
}

func (n Node) installProgram(ctx context.Context, program item) error {
	dir := n.path(path.Dir(program.Path))
	if err := errors.Join(os.MkdirAll(dir, 0o755), n.write(program), n.syncFolder(path.Dir(dir)), n.syncFolder(path.Dir(path.Dir(dir)))); err != nil {
		return err
	}
	n.tryCommand(ctx, command{"restorecon", "-R", dir})
	return nil
}

// endAdoption hands the node API to the node's own agent, once that has one.
func (n Node) endAdoption(ctx context.Context) error {
	if _, err := os.Stat(n.path(adoptDir)); missing(err) {
		return nil
	}
	// The process that runs now is the same program, and exits when it is idle.
	if err := errors.Join(n.write(item{Path: adoptDropin}), n.write(item{Path: path.Dir(adoptDropin)}), systemctl(ctx, "daemon-reload")); err != nil {
		return err
	}
	return os.RemoveAll(n.path(adoptDir))
}
