package converge

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/coreos/ignition/v2/config/util"
	"github.com/coreos/ignition/v2/config/v3_3/types"
)

// keysFile, in a user's home, is where Ignition puts SSH keys.
const keysFile = ".ssh/authorized_keys.d/ignition"

const firstOrdinaryID, nobody = 1000, 65534

// accountFiles are what useradd and its like change.
var accountFiles = []string{"/etc/passwd", "/etc/shadow", "/etc/group", "/etc/gshadow", "/etc/subuid", "/etc/subgid"}

// account is a user, or with only an id a group.
type account struct {
	id, group int
	home      string
}

// lookUp asks getent, since Flatcar and Fedora CoreOS keep some accounts outside /etc.
func lookUp(database, name string) (account, bool) {
	line, err := exec.Command("getent", database, "--", name).Output()
	fields := append(strings.Split(string(line), ":"), make([]string, 6)...)
	id, _ := strconv.Atoi(fields[2]) // both are numbers where they exist
	group, _ := strconv.Atoi(fields[3])
	return account{id: id, group: group, home: fields[5]}, err == nil
}

func (d *diff) setOwner(i *item, e entry) error {
	for _, owner := range []struct {
		database string
		id       *int
		name     string
		field    *int
	}{{"passwd", e.user.ID, text(e.user.Name), &i.UID}, {"group", e.group.ID, text(e.group.Name), &i.GID}} {
		if owner.id != nil {
			*owner.field = *owner.id
		} else if owner.name != "" {
			found, ok := lookUp(owner.database, owner.name)
			if !ok && d.strict {
				return fmt.Errorf("its owner %q does not exist", owner.name)
			}
			*owner.field = found.id
		}
	}
	return nil
}

func (l layout) user(name string) (types.PasswdUser, bool) {
	i := slices.IndexFunc(l.config.Passwd.Users, func(u types.PasswdUser) bool { return u.Name == name })
	if i < 0 {
		return types.PasswdUser{Name: name}, false
	}
	return l.config.Passwd.Users[i], true
}

func (l layout) keys(name string) (keys []string) {
	user, _ := l.user(name)
	for _, key := range user.SSHAuthorizedKeys {
		keys = append(keys, strings.Split(strings.TrimRight(string(key), "\n"), "\n")...)
	}
	return keys
}

func (d *diff) sshKeys() error {
	for _, user := range slices.Concat(d.from.config.Passwd.Users, d.to.config.Passwd.Users) {
		old, keys := d.from.keys(user.Name), d.to.keys(user.Name)
		if slices.Equal(old, keys) {
			continue
		}
		// A user who is yet to be made, or has just been removed, has no account.
		owner, _ := lookUp("passwd", user.Name)
		home := cmp.Or(owner.home, text(user.HomeDir), "/home/"+user.Name)
		name := path.Join(home, keysFile)
		for dir := path.Dir(name); dir != path.Clean(home); dir = path.Dir(dir) {
			switch now, err := d.inspect(dir); {
			case err != nil:
				return err
			case now.Kind == absent && keys != nil:
				d.edits[dir] = item{Path: dir, Kind: folder, Mode: 0o700, UID: owner.id, GID: owner.group}
			case now.Kind != absent && now.Kind != folder:
				return fmt.Errorf("%s is no folder, so the SSH keys of %s cannot be written", dir, user.Name)
			}
		}
		if err := d.setLines(item{Path: name, Mode: 0o600, UID: owner.id, GID: owner.group}, old, keys); err != nil {
			return err
		}
	}
	return nil
}

// command is a program, its options, and last the account's name.
type command []string

func (c command) option(name, value string) command {
	if value == "" {
		return c
	}
	return append(c, name, value)
}

func (c command) flag(name string, on *bool) command {
	if util.IsTrue(on) {
		return append(c, name)
	}
	return c
}

// run leaves the options out of its error, as one may be a password's hash.
func (c command) run(ctx context.Context) error {
	if output, err := exec.CommandContext(ctx, c[0], c[1:]...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s %s: %w: %s", c[0], c[len(c)-1], err, bytes.TrimSpace(output))
	}
	return nil
}

func number(n *int) string {
	if n == nil {
		return ""
	}
	return strconv.Itoa(*n)
}

// accountCommands do to users and groups what Ignition would, and take back what only the old revision did.
func accountCommands(from, to layout, find func(database, name string) (account, bool)) (commands []command) {
	var removals []command
	groups := func(l layout, name string) (types.PasswdGroup, bool) {
		i := slices.IndexFunc(l.config.Passwd.Groups, func(g types.PasswdGroup) bool { return g.Name == name })
		if i < 0 {
			return types.PasswdGroup{}, false
		}
		return l.config.Passwd.Groups[i], true
	}
	for _, group := range to.config.Passwd.Groups {
		if old, _ := groups(from, group.Name); reflect.DeepEqual(old, group) {
			continue
		}
		_, exists := find("group", group.Name)
		settings := command{}.option("--gid", number(group.Gid)).option("--password", cmp.Or(text(group.PasswordHash), "*"))
		switch wanted := !util.IsFalse(group.ShouldExist); {
		case wanted && exists:
			commands = append(commands, slices.Concat(command{"groupmod"}, settings, command{group.Name}))
		case wanted:
			commands = append(commands, slices.Concat(command{"groupadd"}, settings.flag("--system", group.System), command{group.Name}))
		case exists:
			removals = append(removals, command{"groupdel", group.Name})
		}
	}
	for _, group := range from.config.Passwd.Groups {
		if _, stays := groups(to, group.Name); !stays && !util.IsFalse(group.ShouldExist) {
			// A group of the operating system, such as wheel, stays.
			if found, exists := find("group", group.Name); exists && (found.id >= firstOrdinaryID && found.id != nobody || group.Gid != nil || util.IsTrue(group.System)) {
				removals = append(removals, command{"groupdel", group.Name})
			}
		}
	}
	var seen []string
	for _, named := range slices.Concat(to.config.Passwd.Users, from.config.Passwd.Users) {
		if !slices.Contains(seen, named.Name) {
			seen = append(seen, named.Name)
			commands = append(commands, userCommands(from, to, named.Name, find)...)
		}
	}
	return append(commands, removals...)
}

func userCommands(from, to layout, name string, find func(database, name string) (account, bool)) (commands []command) {
	old, had := from.user(name)
	user, has := to.user(name)
	old.SSHAuthorizedKeys, user.SSHAuthorizedKeys = nil, nil
	if had && has && reflect.DeepEqual(old, user) {
		return nil
	}
	found, exists := find("passwd", name)
	// The operating system's own users stay, and so does every home.
	added := name != "core" && !util.IsFalse(old.ShouldExist) && (found.id >= firstOrdinaryID && found.id != nobody || util.IsTrue(old.System) || old.UID != nil && found.id != 0)
	switch {
	case exists && (util.IsFalse(user.ShouldExist) || !has && added):
		return []command{{"userdel", "--force", name}}
	case !exists && (util.IsFalse(user.ShouldExist) || !has):
		return nil
	}
	var groups []string
	for _, group := range user.Groups {
		groups = append(groups, string(group))
	}
	for _, group := range old.Groups {
		if exists && groups == nil {
			commands = append(commands, command{"gpasswd", "--delete", name, string(group)})
		}
	}
	settings := command{}.option("--uid", number(user.UID)).option("--comment", text(user.Gecos)).option("--gid", text(user.PrimaryGroup)).
		option("--groups", strings.Join(groups, ",")).option("--shell", text(user.Shell))
	if !exists || user.PasswordHash != nil || old.PasswordHash != nil {
		settings = settings.option("--password", cmp.Or(text(user.PasswordHash), "*"))
	}
	if !exists {
		settings = settings.option("--home-dir", text(user.HomeDir)).flag("--no-create-home", user.NoCreateHome).
			flag("--create-home", new(!util.IsTrue(user.NoCreateHome))).flag("--no-user-group", user.NoUserGroup).
			flag("--system", user.System).flag("--no-log-init", user.NoLogInit)
		return []command{slices.Concat(command{"useradd"}, settings, command{name})}
	}
	if home := text(user.HomeDir); home != "" && home != found.home {
		settings = append(settings, "--home", home) // its files are not moved, which going back could not undo
	}
	if len(settings) > 0 {
		commands = append(commands, slices.Concat(command{"usermod"}, settings, command{name}))
	}
	return commands
}

// publishKeys is for Flatcar, whose sshd reads a file that update-ssh-keys makes from the folder of keysFile.
func publishKeys(ctx context.Context, name string) error {
	home := strings.TrimSuffix(name, "/"+keysFile)
	if _, err := exec.LookPath("update-ssh-keys"); err != nil || path.Base(home) != "core" {
		return nil //nolint:nilerr // other systems read the folder itself
	}
	err := command{"update-ssh-keys", "-u", "core"}.run(ctx)
	if others, _ := os.ReadDir(path.Dir(name)); err != nil && len(others) == 0 {
		// It refuses to write a file with no keys.
		return os.RemoveAll(path.Join(home, ".ssh/authorized_keys"))
	}
	return err
}
