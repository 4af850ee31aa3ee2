package nodeapi

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/installer/installer/internal/revision"
)

// Members lists etcd's. It fails without a quorum. Each member becomes an entry, as the masters that the client began with may go.
func (c *Client) Members(ctx context.Context) ([]revision.Member, error) {
	members, err := call[[]revision.Member](ctx, c.dialMaster, http.MethodGet, revision.MembersPath, nil)
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, m := range members {
		if !m.Learner && !slices.Contains(c.entries, port(m.Address)) {
			c.entries = append(c.entries, port(m.Address))
		}
	}
	return members, err
}

// RemoveMember succeeds if the member is gone already.
func (c *Client) RemoveMember(ctx context.Context, member revision.Member) error {
	_, err := call[struct{}](ctx, c.dialMaster, http.MethodDelete, revision.MembersPath+"/"+member.ID, nil)
	return err
}

// Invite replaces the cluster's invitation.
func (c *Client) Invite(ctx context.Context, invitation revision.Invitation) error {
	body, err := json.Marshal(invitation)
	if err != nil {
		return err
	}
	_, err = call[struct{}](ctx, c.dialMaster, http.MethodPut, revision.InvitationPath, bytes.NewReader(body))
	return err
}

// Leave takes a master out of service, before its member is removed.
func (c *Client) Leave(ctx context.Context, master revision.Peer) error {
	return c.post(ctx, master, revision.LeavePath, nil)
}
