package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"

	"github.com/installer/installer/pkg/platform/libvirt/internal/daemon"
)

// model is a resource's attributes, none of which is computed.
type model[M any] interface {
	Attributes() map[string]schema.Attribute
	// Read returns what libvirt has, or nil if it must be made.
	Read(session) (*M, error)
	// Ensure makes it so from whatever is there. It thus takes over what a killed apply made and did not record.
	Ensure(session) error
	Remove(session) error
}

// adapter makes a Terraform resource of a model.
type adapter[M model[M]] struct {
	server *server
	name   string
}

func (a adapter[M]) Metadata(_ context.Context, request resource.MetadataRequest, response *resource.MetadataResponse) {
	response.TypeName = request.ProviderTypeName + "_" + a.name
}

func (adapter[M]) Schema(_ context.Context, _ resource.SchemaRequest, response *resource.SchemaResponse) {
	var m M
	response.Schema.Attributes = m.Attributes()
}

func (a adapter[M]) Create(ctx context.Context, request resource.CreateRequest, response *resource.CreateResponse) {
	response.Diagnostics = a.ensure(ctx, request.Plan, &response.State)
}

func (a adapter[M]) Update(ctx context.Context, request resource.UpdateRequest, response *resource.UpdateResponse) {
	response.Diagnostics = a.ensure(ctx, request.Plan, &response.State)
}

func (a adapter[M]) ensure(ctx context.Context, plan tfsdk.Plan, state *tfsdk.State) diag.Diagnostics {
	var m M
	problems := plan.Get(ctx, &m)
	if problems.HasError() || failed(&problems, a.do(ctx, m.Ensure)) {
		return problems
	}
	return state.Set(ctx, m)
}

func (a adapter[M]) Read(ctx context.Context, request resource.ReadRequest, response *resource.ReadResponse) {
	var m M
	if response.Diagnostics = request.State.Get(ctx, &m); response.Diagnostics.HasError() {
		return
	}
	found, err := run(ctx, a.server, m.Read)
	switch {
	case daemon.Gone(err) || err == nil && found == nil:
		response.State.RemoveResource(ctx)
	case !failed(&response.Diagnostics, err):
		response.Diagnostics = response.State.Set(ctx, found)
	}
}

func (a adapter[M]) Delete(ctx context.Context, request resource.DeleteRequest, response *resource.DeleteResponse) {
	var m M
	if response.Diagnostics = request.State.Get(ctx, &m); response.Diagnostics.HasError() {
		return
	}
	if err := a.do(ctx, m.Remove); !daemon.Gone(err) {
		failed(&response.Diagnostics, err)
	}
}

func (a adapter[M]) do(ctx context.Context, use func(session) error) error {
	_, err := run(ctx, a.server, func(s session) (struct{}, error) { return struct{}{}, use(s) })
	return err
}

func failed(problems *diag.Diagnostics, err error) bool {
	if err != nil {
		problems.AddError(err.Error(), "")
	}
	return err != nil
}

func text(description string) schema.Attribute {
	return schema.StringAttribute{Required: true, Description: description}
}

// identifier is a text with another value of which the resource is another one.
func identifier(description string) schema.Attribute {
	return schema.StringAttribute{Required: true, Description: description, PlanModifiers: []planmodifier.String{stringplanmodifier.RequiresReplace()}}
}
