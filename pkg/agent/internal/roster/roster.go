// Package roster keeps a master's list of the masters equal to etcd's members.
package roster

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/installer/installer/pkg/agent/internal/balancer"
	"github.com/installer/installer/pkg/agent/internal/etcd"
	"github.com/installer/installer/pkg/agent/internal/host"
	"github.com/installer/installer/pkg/agent/internal/loop"
	"github.com/installer/installer/pkg/agent/internal/members"
)

// askOthersEvery is how soon masters that a restore has left out notice that, if they have a quorum among themselves.
const askOthersEvery = 15 * time.Second

// ErrRemoved means that the cluster goes on without this master.
var ErrRemoved = errors.New("this machine is no member of etcd any more")

// Roster is the list, in memory and in a file.
type Roster struct {
	log  logrus.FieldLogger
	file string
	self host.Identity

	mu      sync.Mutex
	masters members.List
	// outdated is closed when masters is replaced.
	outdated chan struct{}
}

// New starts from the list that the file has.
func New(log logrus.FieldLogger, file string, self host.Identity, saved members.List) (*Roster, error) {
	return &Roster{log: log, file: file, self: self, masters: saved, outdated: make(chan struct{})}, balancer.SaveMasters(saved, self.Name)
}

func (r *Roster) current() (members.List, <-chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.masters, r.outdated
}

// Follow returns when ctx ends, or with ErrRemoved.
func (r *Roster) Follow(ctx context.Context) error {
	for askedOthers := (time.Time{}); ; {
		all, err := etcd.MembersAt(ctx, r.self.Address)
		if err == nil {
			if err := r.set(etcd.Voters(all)); err != nil {
				r.log.Warnf("Saving the list of masters: %v", err)
			}
		}
		// A removed member stops, so only the others can tell.
		if err != nil || time.Since(askedOthers) > askOthersEvery {
			askedOthers = time.Now()
			masters, _ := r.current()
			quorum, err := etcd.Reach(ctx, etcd.Others(masters))
			if _, member := quorum.Find(r.self.Address); err == nil && !member {
				return ErrRemoved
			}
		}
		if !loop.Sleep(ctx, time.Second) {
			return context.Cause(ctx)
		}
	}
}

func (r *Roster) set(voters members.List) error {
	own := slices.IndexFunc(voters, func(m host.Identity) bool { return m.Address == r.self.Address })
	masters, _ := r.current()
	if own < 0 || voters.Has("") || sameMasters(masters, voters) {
		return nil
	}
	voters[own] = r.self
	if err := errors.Join(balancer.SaveMasters(voters, r.self.Name), voters.Save(r.file)); err != nil {
		return err
	}
	r.log.Infof("The masters are now %s", voters.InitialCluster())
	r.mu.Lock()
	defer r.mu.Unlock()
	close(r.outdated)
	r.masters, r.outdated = voters, make(chan struct{})
	return nil
}

// sameMasters ignores the order, and the machine IDs, which etcd does not know.
func sameMasters(a, b members.List) bool {
	return len(a) == len(b) && !slices.ContainsFunc(a, func(m host.Identity) bool {
		return !slices.ContainsFunc(b, func(other host.Identity) bool { return m.Name == other.Name && m.Address == other.Address })
	})
}

// Run ends work and starts it again whenever the list changes. It returns when work ends for any other reason.
func (r *Roster) Run(ctx context.Context, work func(context.Context, members.List) error) error {
	for {
		masters, outdated := r.current()
		working, cancel := context.WithCancel(ctx)
		ended := make(chan error, 1)
		go func() { ended <- work(working, masters) }()
		select {
		case err := <-ended:
			cancel()
			return err
		case <-outdated:
			cancel()
			<-ended
		}
	}
}
