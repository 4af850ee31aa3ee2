package install

import (
	"context"
	"errors"

	"github.com/installer/installer/internal/revision"
)

var errNoEtcd = errors.New("only real masters have etcd")

func (fakeAgents) Peers(context.Context) ([]revision.Peer, error)      { return nil, errNoEtcd }
func (fakeAgents) Members(context.Context) ([]revision.Member, error)  { return nil, errNoEtcd }
func (fakeAgents) RemoveMember(context.Context, revision.Member) error { return errNoEtcd }
func (fakeAgents) Invite(context.Context, revision.Invitation) error   { return errNoEtcd }
func (fakeAgents) Leave(context.Context, revision.Peer) error          { return errNoEtcd }
func (fakeAgents) KeepSnapshot(context.Context, revision.Peer) error   { return nil }
