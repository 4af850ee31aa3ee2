package preflight

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/installer/installer/pkg/platform/gcp/internal/google"
	"github.com/installer/installer/pkg/platform/internal/checks"
)

// Access checks that the APIs are enabled, and that the caller may do all that an install and its destroy do.
func (c Checks) Access(ctx context.Context) error {
	own, host := c.Settings.ProjectID, c.hostProject()
	apis := map[string][]string{host: {"compute", "dns"}}
	apis[own] = []string{"compute", "dns", "iam", "sts"}
	permissions := map[string][]string{}
	for _, g := range permissionGroups {
		switch {
		case g.optional, g.newNetwork && c.Settings.Network != "":
		case g.inHost:
			permissions[host] = append(permissions[host], g.permissions...)
		default:
			permissions[own] = append(permissions[own], g.permissions...)
		}
	}
	var all []checks.Check
	for _, project := range slices.Compact([]string{own, host}) {
		all = append(all,
			checks.Check{What: "the APIs of " + project, Run: func(ctx context.Context) ([]string, error) { return c.enabled(ctx, project, apis[project]) }},
			checks.Check{What: "the permissions in " + project, Run: func(ctx context.Context) ([]string, error) { return c.permitted(ctx, project, permissions[project]) }},
		)
	}
	return checks.Run(ctx, c.Log, all...)
}

func (c Checks) enabled(ctx context.Context, project string, apis []string) ([]string, error) {
	query := url.Values{}
	for _, name := range apis {
		query.Add("names", "projects/"+project+"/services/"+name+".googleapis.com")
	}
	reply, err := google.Get[struct {
		Services []struct {
			Name  google.Link `json:"name"`
			State string      `json:"state"`
		} `json:"services"`
	}](ctx, c.Client, google.ServiceUsage.URL("projects/"+project+"/services:batchGet?"+query.Encode()))
	var off []string
	for _, service := range reply.Services {
		if service.State != "ENABLED" {
			off = append(off, service.Name.Name())
		}
	}
	if off == nil {
		return nil, err
	}
	return []string{fmt.Sprintf("the project %s has APIs turned off; run: gcloud services enable --project %[1]s %s", project, strings.Join(off, " "))}, nil
}

func (c Checks) permitted(ctx context.Context, project string, needed []string) ([]string, error) {
	type permissions struct {
		Names []string `json:"permissions"`
	}
	var missing []string
	// Google takes 100 at a time.
	for asked := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(needed))), 100) {
		granted, err := google.Post[permissions](ctx, c.Client, google.ResourceManager.URL("projects/"+project+":testIamPermissions"), permissions{asked})
		if errors.Is(err, google.ErrCredentials) || google.HasCode(err, http.StatusUnauthorized) {
			return []string{err.Error()}, nil
		} else if err != nil {
			return nil, err
		}
		missing = append(missing, slices.DeleteFunc(asked, func(name string) bool { return slices.Contains(granted.Names, name) })...)
	}
	if missing == nil {
		return nil, nil
	}
	return []string{fmt.Sprintf("you lack these permissions in the project %s; docs/gcp-permissions.md has roles that give them: %s", project, strings.Join(missing, ", "))}, nil
}
