package etcd

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/agent/internal/host"
	"github.com/installer/installer/pkg/agent/internal/members"
	"github.com/installer/installer/pkg/api"
)

type memberList struct {
	Members []struct {
		ID       string   `json:"ID"`
		Name     string   `json:"name"`
		PeerURLs []string `json:"peerURLs"`
		Learner  bool     `json:"isLearner"`
	} `json:"members"`
}

func (l memberList) list() (all []revision.Member) {
	for _, m := range l.Members {
		peer, _ := netip.ParseAddrPort(strings.TrimPrefix(strings.Join(m.PeerURLs, ","), "https://")) // a member that we did not add is at no address
		all = append(all, revision.Member{ID: m.ID, Name: m.Name, Address: peer.Addr(), Learner: m.Learner})
	}
	slices.SortFunc(all, func(a, b revision.Member) int { return strings.Compare(a.Name, b.Name) })
	return all
}

// Voters leaves out the learners, which are no masters yet.
func Voters(all []revision.Member) (voters members.List) {
	for _, m := range all {
		if !m.Learner {
			voters = append(voters, host.Identity{Name: m.Name, Address: m.Address})
		}
	}
	return voters
}

// MembersAt asks one member for the list that a quorum agrees on.
func MembersAt(ctx context.Context, address netip.Addr) ([]revision.Member, error) {
	answer, err := ask[memberList](ctx, address, "cluster/member/list", `{"linearizable": true}`)
	return answer.list(), err
}

// Quorum is a member that has just answered for a quorum.
type Quorum struct {
	Members []revision.Member
	address netip.Addr
}

// Reach asks all the masters at once, so that one which is down costs no time.
func Reach(ctx context.Context, masters members.List) (Quorum, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	found, failed := make(chan Quorum, len(masters)), make(chan error, len(masters))
	for _, m := range masters {
		go func() {
			if all, err := MembersAt(ctx, m.Address); err != nil {
				failed <- fmt.Errorf("%s: %w", m.Name, err)
			} else {
				found <- Quorum{all, m.Address}
			}
		}()
	}
	errs := []error{errors.New("no member of etcd answers for a quorum")}
	for range masters {
		select {
		case quorum := <-found:
			return quorum, nil
		case err := <-failed:
			errs = append(errs, err)
		}
	}
	return Quorum{}, errors.Join(errs...)
}

// Find returns the member that has an address.
func (q Quorum) Find(address netip.Addr) (revision.Member, bool) {
	i := slices.IndexFunc(q.Members, func(m revision.Member) bool { return m.Address == address })
	if i < 0 {
		return revision.Member{}, false
	}
	return q.Members[i], true
}

// AddLearner does nothing if there is one at the address already.
func (q Quorum) AddLearner(ctx context.Context, master host.Identity) error {
	for _, m := range q.Members {
		switch {
		case m.Learner && m.Address == master.Address:
			return nil
		case m.Name == master.Name || m.Address == master.Address:
			return fmt.Errorf("%s at %s is a member already: each master needs a host name and an address of its own", m.Name, m.Address)
		}
	}
	body := fmt.Sprintf(`{"peerURLs": ["https://%s"], "isLearner": true}`, netip.AddrPortFrom(master.Address, api.EtcdPeerPort))
	_, err := ask[struct{}](ctx, q.address, "cluster/member/add", body)
	return err
}

// Promote gives a learner its vote. etcd refuses until it has caught up.
func (q Quorum) Promote(ctx context.Context, address netip.Addr) error {
	m, ok := q.Find(address)
	switch {
	case !ok:
		return fmt.Errorf("etcd has no member at %s", address)
	case !m.Learner:
		return nil
	case m.Name == "":
		return errors.New("the learner has not started yet")
	}
	_, err := ask[struct{}](ctx, q.address, "cluster/member/promote", fmt.Sprintf(`{"ID": %q}`, m.ID))
	return err
}

// Remove asks another member, since one that removes itself may stop before it answers. etcd refuses what would cost its quorum.
func (q Quorum) Remove(ctx context.Context, id string) error {
	if !slices.ContainsFunc(q.Members, func(m revision.Member) bool { return m.ID == id }) {
		return nil
	}
	other, err := Reach(ctx, Voters(slices.DeleteFunc(slices.Clone(q.Members), func(m revision.Member) bool { return m.ID == id })))
	if err != nil {
		return err
	}
	_, err = ask[struct{}](ctx, other.address, "cluster/member/remove", fmt.Sprintf(`{"ID": %q}`, id))
	return err
}
