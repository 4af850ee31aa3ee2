package digitalocean

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/digitalocean/godo"

	"github.com/installer/installer/pkg/platform/digitalocean/internal/account"
)

// recordTTL is the least that DigitalOcean allows.
const recordTTL = 30

// claimNames marks the names as the cluster's before any of them has a record.
func (l *layout) claimNames(ctx context.Context) error {
	if l.found.Names.ClaimedBy(l.marks) {
		return nil
	}
	if err := l.addRecord(ctx, account.ClaimName, "TXT", l.marks.Claim()); err != nil {
		return err
	}
	// Another install of the same name may have begun at the same moment.
	now, err := l.api.FindNames(ctx, l.found.Names.Domain)
	if err != nil || len(now.Named(account.ClaimName)) < 2 {
		return err
	}
	own := l.found.Names.Named(account.ClaimName)[0]
	return errors.Join(now.CheckFree(l.marks), l.api.DeleteRecord(ctx, now.Zone, own))
}

// nameMasters has api-int lead to the private addresses of the masters and the bootstrap machine. A client tries each in turn.
func (l *layout) nameMasters(ctx context.Context) error {
	var addresses []string
	for _, wanted := range l.droplets {
		if d, exists := l.existing(wanted.name); exists && wanted.role() != account.Worker {
			addresses = append(addresses, account.PrivateAddress(d))
		}
	}
	return l.setRecords(ctx, account.InternalName, "A", addresses...)
}

// publish points the public names at the balancer.
func (l *layout) publish(ctx context.Context) error {
	balancer := &l.found.Balancers[0]
	err := account.Await(ctx, "the balancer", func() (bool, error) {
		now, _, err := l.api.LoadBalancers.Get(ctx, balancer.ID)
		if err != nil {
			return false, err
		} else if *balancer = *now; now.Status == "errored" {
			return false, errors.New("DigitalOcean could not create it; delete it, and a new one is made")
		}
		return now.IP != "", nil
	})
	if err != nil {
		return err
	}
	// At every moment, each record of ours has an address that is noted.
	if !l.found.Names.PointsHere(godo.DomainRecord{Data: balancer.IP}) {
		if err := l.addRecord(ctx, account.AddressName, "TXT", balancer.IP); err != nil {
			return err
		}
	}
	for _, name := range []string{account.APIName, account.AppsName} {
		if slices.ContainsFunc(l.found.Names.Named(name), func(r godo.DomainRecord) bool { return !l.found.Names.PointsHere(r) }) {
			l.log.Warnf("%s.%s points away from the cluster, and is left so", name, l.found.Names.Domain)
		} else if err := l.setRecords(ctx, name, "A", balancer.IP); err != nil {
			return err
		}
	}
	return l.setRecords(ctx, account.AddressName, "TXT", balancer.IP)
}

// setRecords adds before it deletes, so that the name is never missing.
func (l *layout) setRecords(ctx context.Context, name, kind string, addresses ...string) error {
	before := l.found.Names.Named(name)
	for _, address := range addresses {
		if !slices.ContainsFunc(before, func(r godo.DomainRecord) bool { return r.Data == address }) {
			if err := l.addRecord(ctx, name, kind, address); err != nil {
				return err
			}
		}
	}
	for _, old := range before {
		if !slices.Contains(addresses, old.Data) {
			if err := l.api.DeleteRecord(ctx, l.found.Names.Zone, old); err != nil {
				return fmt.Errorf("deleting the record %s: %w", old.Name, err)
			}
			l.found.Names.Records = slices.DeleteFunc(l.found.Names.Records, func(r godo.DomainRecord) bool { return r.ID == old.ID })
		}
	}
	return nil
}

func (l *layout) addRecord(ctx context.Context, name, kind, data string) error {
	names := &l.found.Names
	request := godo.DomainRecordEditRequest{Type: kind, Name: names.Relative(name), Data: data, TTL: recordTTL}
	made, err := account.Create(ctx,
		func() (*godo.DomainRecord, *godo.Response, error) {
			return l.api.Domains.CreateRecord(ctx, names.Zone, &request)
		},
		func() ([]godo.DomainRecord, error) { return l.api.Records(ctx, names.Zone) },
		func(r godo.DomainRecord) bool { return r.Name == request.Name && r.Data == data })
	if err != nil {
		return fmt.Errorf("creating the record %s in %s: %w", request.Name, names.Zone, err)
	}
	names.Records = append(names.Records, made)
	return nil
}
