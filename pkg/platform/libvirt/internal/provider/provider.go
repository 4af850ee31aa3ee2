// Package provider is the Terraform provider that the installer carries. It has just what our modules use.
package provider

import (
	"context"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/installer/installer/pkg/platform/libvirt/internal/daemon"
)

// Serve answers OpenTofu until that, or the installer, ends the process.
func Serve(ctx context.Context, address string) error {
	return providerserver.Serve(ctx, func() provider.Provider { return new(server) },
		providerserver.ServeOpts{Address: address, ProtocolVersion: 5})
}

type server struct {
	// mutex lets one operation run at a time: libvirt rereads a pool after each upload, and cannot while it makes a volume.
	mutex   sync.Mutex
	daemon  *daemon.Daemon
	infraID string
}

// session is a connection on behalf of one cluster.
type session struct {
	daemon.Conn
	infraID string
}

func (*server) Metadata(_ context.Context, _ provider.MetadataRequest, response *provider.MetadataResponse) {
	response.TypeName = "libvirt"
}

func (*server) Schema(_ context.Context, _ provider.SchemaRequest, response *provider.SchemaResponse) {
	response.Schema.Attributes = map[string]schema.Attribute{
		"uri":      schema.StringAttribute{Required: true, Description: "The daemon's address."},
		"infra_id": schema.StringAttribute{Required: true, Description: "What is made gets this mark, and what lacks it is never touched."},
	}
}

func (s *server) Configure(ctx context.Context, request provider.ConfigureRequest, response *provider.ConfigureResponse) {
	var config struct {
		URI     types.String `tfsdk:"uri"`
		InfraID types.String `tfsdk:"infra_id"`
	}
	if response.Diagnostics = request.Config.Get(ctx, &config); response.Diagnostics.HasError() {
		return
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	var err error
	s.infraID = config.InfraID.ValueString()
	s.daemon, err = daemon.At(config.URI.ValueString())
	failed(&response.Diagnostics, err)
}

func (*server) DataSources(context.Context) []func() datasource.DataSource { return nil }

func (s *server) Resources(context.Context) []func() resource.Resource {
	return []func() resource.Resource{
		func() resource.Resource { return adapter[network]{s, "network"} },
		func() resource.Resource { return adapter[pool]{s, "pool"} },
		func() resource.Resource { return adapter[volume]{s, "volume"} },
		func() resource.Resource { return adapter[domain]{s, "domain"} },
	}
}

func run[T any](ctx context.Context, s *server, use func(session) (T, error)) (T, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if err := ctx.Err(); err != nil {
		var zero T
		return zero, err
	}
	infraID := s.infraID
	return daemon.Ask(ctx, s.daemon, func(c daemon.Conn) (T, error) { return use(session{c, infraID}) })
}
