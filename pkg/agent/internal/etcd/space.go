package etcd

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/agent/internal/health"
	"github.com/installer/installer/pkg/agent/internal/loop"
	"github.com/installer/installer/pkg/agent/internal/members"
)

const (
	// FullPercent of the quota is too much. At the quota itself etcd refuses writes.
	FullPercent = 80

	// leastWaste is worth the pause that a defragmentation causes.
	leastWaste     = 100 << 20
	checkEvery     = 15 * time.Second
	defragmentTime = 5 * time.Minute
)

func (s status) full() bool { return s.Quota > 0 && 100*s.Size >= FullPercent*s.Quota }

func (s status) outOfSpace() bool {
	return slices.ContainsFunc(s.Errors, func(e string) bool { return strings.Contains(e, "NOSPACE") })
}

func (s status) fragmented() bool {
	waste := s.Size - s.InUse
	return waste >= max(leastWaste, s.InUse) || s.full() && waste >= s.Size/10
}

// KeepRoom defragments this master's member when that pays, and clears its space alarm once it has room.
// Each master does so for itself, since no leader can be elected while the alarm is raised.
func KeepRoom(ctx context.Context, log logrus.FieldLogger, all members.List) error {
	return loop.Keep(ctx, log, "Making room in etcd", checkEvery, nil, func(ctx context.Context) error {
		own, err := readStatus(ctx, loopback)
		if err != nil {
			return nil //nolint:nilerr // the health checks report a member that is down
		}
		if own.outOfSpace() {
			// The API servers cannot compact now, as they record that with a write. It fails if it has been done.
			_, _ = ask[struct{}](ctx, loopback, "kv/compaction", fmt.Sprintf(`{"revision": %q, "physical": true}`, own.Header.Revision))
		}
		if own.fragmented() && hasTurn(ctx, all) && health.CheckRoom(health.EtcdFolder, own.InUse) == nil {
			log.Infof("Defragmenting etcd, which uses %d of its %d MiB", own.InUse>>20, own.Size>>20)
			if err := defragment(ctx, all); err != nil {
				return err
			}
			own, err = readStatus(ctx, loopback)
		}
		if err != nil || len(own.Errors) == 0 || own.full() {
			return err
		}
		return clearAlarms(ctx, own.Header.Member)
	})
}

type alarm struct {
	Member string `json:"memberID"`
	Kind   string `json:"alarm"`
}

type alarmList struct {
	Alarms []alarm `json:"alarms"`
}

// clearAlarms clears this member's space alarm, and every alarm that restored data has from earlier members.
func clearAlarms(ctx context.Context, self string) error {
	raised, err := ask[alarmList](ctx, loopback, "maintenance/alarm", "{}")
	if err != nil {
		return err
	}
	current, err := ask[memberList](ctx, loopback, "cluster/member/list", "{}")
	for _, a := range raised.Alarms {
		if err == nil && (a == alarm{self, "NOSPACE"} || !slices.ContainsFunc(current.list(), func(m revision.Member) bool { return m.ID == a.Member })) {
			_, err = ask[struct{}](ctx, loopback, "maintenance/alarm", fmt.Sprintf(`{"action": "DEACTIVATE", "alarm": %q, "memberID": %q}`, a.Kind, a.Member))
		}
	}
	return err
}

// hasTurn holds while every other member answers, and none that is earlier in the list is still to be defragmented.
func hasTurn(ctx context.Context, all members.List) bool {
	own := slices.IndexFunc(all, IsOwn)
	for i, m := range all {
		if other, err := readStatus(ctx, m.Address); err != nil || i < own && other.fragmented() {
			return false
		}
	}
	return true
}

func defragment(ctx context.Context, all members.List) error {
	if err := HandOverLeadership(ctx, all); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, defragmentTime)
	defer cancel()
	answer, err := call(ctx, loopback, "maintenance/defragment", "{}")
	if err != nil {
		return err
	}
	return answer.Close()
}
