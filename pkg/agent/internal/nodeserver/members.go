package nodeserver

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"

	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/agent/internal/converge"
	"github.com/installer/installer/pkg/agent/internal/etcd"
	"github.com/installer/installer/pkg/agent/internal/invitation"
	"github.com/installer/installer/pkg/agent/internal/members"
)

func reachQuorum(ctx context.Context) (etcd.Quorum, error) {
	masters, err := members.Load(converge.MembersFile)
	if err != nil {
		return etcd.Quorum{}, err
	}
	return etcd.Reach(ctx, masters)
}

func listMembers(r *http.Request) ([]revision.Member, error) {
	quorum, err := reachQuorum(r.Context())
	return quorum.Members, err
}

func removeMember(r *http.Request) (struct{}, error) {
	quorum, err := reachQuorum(r.Context())
	if err == nil {
		err = quorum.Remove(r.Context(), r.PathValue("id"))
	}
	return struct{}{}, err
}

func keepSnapshot(r *http.Request) (struct{}, error) {
	masters, err := members.Load(converge.MembersFile)
	own := slices.IndexFunc(masters, etcd.IsOwn)
	if own < 0 {
		return struct{}{}, errors.Join(errors.New("this node is no member of etcd"), err)
	}
	return struct{}{}, etcd.KeepBeforeUpgrade(r.Context(), masters[own].Name)
}

func invite(r *http.Request) (struct{}, error) {
	var given revision.Invitation
	if err := json.NewDecoder(io.LimitReader(r.Body, 4<<10)).Decode(&given); err != nil {
		return struct{}{}, err
	}
	return struct{}{}, invitation.Keeper{MembersFile: converge.MembersFile}.Put(r.Context(), given)
}

func (s Server) leave(r *http.Request) (struct{}, error) {
	return struct{}{}, s.Node.Leave(context.WithoutCancel(r.Context()))
}
