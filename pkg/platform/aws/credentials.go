package aws

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/installer/installer/pkg/installconfig"
	"github.com/installer/installer/pkg/platform"
	"github.com/installer/installer/pkg/platform/aws/internal/account"
)

// open finds the user's credentials or, on a terminal, asks for them.
func (p *Platform) open(ctx context.Context, settings *installconfig.AWS) (*account.Account, error) {
	endpoints := account.Endpoints{}
	for _, endpoint := range settings.ServiceEndpoints {
		endpoints[endpoint.Name] = endpoint.URL
	}
	a, err := account.Open(ctx, settings.Region, endpoints)
	if p.ask == nil || !errors.Is(err, account.ErrNoCredentials) {
		return a, err
	}
	if err := p.askForKeys(ctx); err != nil {
		return nil, err
	}
	return account.Open(ctx, settings.Region, endpoints)
}

func (p *Platform) askForKeys(ctx context.Context) error {
	path, profile := account.CredentialsFile(), account.Profile()
	p.log.Infof("No AWS credentials were found. The keys that you give are added to the profile %s in %s", profile, path)
	id, err := p.ask.Input(ctx, platform.Question{
		Message: "AWS Access Key ID",
		Help:    "The ID of an IAM user's access key. To use SSO or a role instead, press Ctrl-C and set AWS_PROFILE.",
	})
	if err != nil {
		return err
	}
	secret, err := p.ask.Password(ctx, platform.Question{Message: "AWS Secret Access Key", Help: "The secret that belongs to that ID."})
	if err != nil {
		return err
	}
	if err := account.SaveKeys(path, profile, strings.TrimSpace(id), strings.TrimSpace(secret)); err != nil {
		return fmt.Errorf("the keys were not saved: %w", err)
	}
	return nil
}
