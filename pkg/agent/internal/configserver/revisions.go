package configserver

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"net/netip"
	"path"
	"slices"

	"github.com/coreos/ignition/v2/config/v3_3/types"

	"github.com/installer/installer/internal/revision"
	"github.com/installer/installer/pkg/agent/internal/components"
	"github.com/installer/installer/pkg/api"
)

// publishedPath gives the ID and the serial of a token's pool as a revision.Order, and with "/<ID>" the revision.
const publishedPath = "revision"

// firstBoot adds to a pool's config what a new machine must know besides: the config's own bytes,
// and for a master where to register, since api-int may lead to another master, and with which invitation.
func firstBoot(pool api.Pool, bootstrap netip.Addr, invitation string) ([]byte, error) {
	config, err := revision.Revision(pool.Config).Config()
	if err != nil {
		return nil, err
	}
	add := func(name string, mode int, content []byte) {
		source := "data:;base64," + base64.StdEncoding.EncodeToString(content)
		config.Storage.Files = append(config.Storage.Files, types.File{
			Node:          types.Node{Path: name, Overwrite: new(true)},
			FileEmbedded1: types.FileEmbedded1{Mode: &mode, Contents: types.Resource{Source: &source}},
		})
	}
	add(revision.FirstFile, 0o600, pool.Config)
	if pool.Name == api.MasterPool {
		add(api.BootstrapAddressFile, 0o644, []byte(bootstrap.String()))
	}
	if invitation != "" {
		add(revision.InvitedFile, 0o600, []byte(invitation))
	}
	return json.Marshal(config)
}

func (s *Server) published(w http.ResponseWriter, _ *http.Request, pool api.Pool) {
	_ = json.NewEncoder(w).Encode(revision.Order{ID: pool.Revision, Serial: pool.Serial})
}

func (s *Server) revision(w http.ResponseWriter, r *http.Request, pool api.Pool) {
	if revision.Revision(pool.Config).ID() != r.PathValue("id") {
		http.Error(w, "the pool has another revision now", http.StatusNotFound)
		return
	}
	_, _ = w.Write(pool.Config)
}

// release serves a component by digest. An agent that gives none gets that of its pool's revision.
func (s *Server) release(w http.ResponseWriter, r *http.Request, pool api.Pool) {
	wanted := api.Component{File: r.PathValue("file"), SHA256: r.URL.Query().Get("sha256")}
	if wanted.SHA256 == "" {
		release := s.Release
		if agent, err := revision.Revision(pool.Config).Agent(); err == nil {
			release = agent.Release
		}
		all := release.For(api.ForNodes, api.ForMasters)
		i := slices.IndexFunc(all, func(c api.Component) bool { return c.File == wanted.File })
		if i < 0 {
			http.NotFound(w, r)
			return
		}
		wanted = all[i]
	}
	name, ok := components.Store{Dir: s.ReleaseDir}.Find(wanted)
	if !ok {
		http.Error(w, path.Base(wanted.File)+" has not arrived here yet", http.StatusServiceUnavailable)
		return
	}
	http.ServeFile(w, r, name)
}

// Component streams a component from a config server.
func (c Client) Component(ctx context.Context, component api.Component) (io.ReadCloser, error) {
	return c.Get(ctx, "release/"+component.File+"?sha256="+component.SHA256)
}

// Published names the revision of the client's pool.
func (c Client) Published(ctx context.Context) (order revision.Order, err error) {
	answer, err := c.Get(ctx, publishedPath)
	if err != nil {
		return order, err
	}
	defer answer.Close()
	err = json.NewDecoder(answer).Decode(&order)
	return order, err
}

// Revision streams that revision.
func (c Client) Revision(ctx context.Context, id string) (io.ReadCloser, error) {
	return c.Get(ctx, publishedPath+"/"+id)
}
