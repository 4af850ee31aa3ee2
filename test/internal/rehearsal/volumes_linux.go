package rehearsal

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/installer/installer/test/internal/harness"
)

type attachment struct {
	machine string
	Volume
}

// setVolumes lets a loop device stand for each attached volume.
func (r *Rehearsal) setVolumes(cloud Cloud) (err error) {
	wanted := map[attachment]bool{}
	for _, m := range cloud.Machines {
		for _, v := range m.Volumes {
			wanted[attachment{m.ID, v}] = true
		}
	}
	for a, loop := range r.loops {
		if wanted[a] {
			continue
		}
		delete(r.loops, a)
		if _, booted := r.booted[a.machine]; booted {
			err = errors.Join(err, r.onMachine(a.machine, "rm", "-f", a.Device))
		}
		err = errors.Join(err, exec.Command("losetup", "--detach", loop).Run())
	}
	for a := range wanted {
		if r.loops[a] == "" {
			err = errors.Join(err, r.attach(a))
		}
	}
	return err
}

func (r *Rehearsal) attach(a attachment) error {
	made := harness.Shell(`truncate --size "$2" "$1" && losetup --find --show "$1"`, filepath.Join(r.volumes, a.ID), strconv.FormatInt(a.Bytes, 10))
	if made.Code != 0 {
		return fmt.Errorf("attaching %s: %s", a.ID, made.Output)
	}
	r.loops[a] = strings.TrimSpace(made.Output)
	var loop unix.Stat_t
	if err := unix.Stat(r.loops[a], &loop); err != nil {
		return err
	}
	return r.onMachine(a.machine, "mknod", a.Device, "b", fmt.Sprint(unix.Major(loop.Rdev)), fmt.Sprint(unix.Minor(loop.Rdev)))
}

func (r *Rehearsal) onMachine(id string, args ...string) error {
	if output, err := r.group.Machine(id).Command(context.Background(), args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%v on %s: %w: %s", args, id, err, output)
	}
	return nil
}
