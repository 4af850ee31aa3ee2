// Package zoning chooses the zones and the machine type of the pools that name none.
package zoning

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/installer/installer/pkg/api"
)

// defaultCount is enough for etcd to survive a zone, and keeps a cluster within the five Elastic IPs of a new AWS account.
const defaultCount = 3

// Choices are the defaults that depend on the account. An install directory records them.
type Choices struct {
	For   Needs    `json:"for"`
	Zones []string `json:"zones,omitempty"`
	Type  string   `json:"type,omitempty"`
}

// Needs is all of a config that the choices depend on.
type Needs struct {
	Region string `json:"region"`
	// Subnets are the user's, where each lies in one zone.
	Subnets []string `json:"subnets,omitempty"`
	// Zones and Type say that some pool leaves them to us.
	Zones bool `json:"zones,omitempty"`
	Type  bool `json:"type,omitempty"`
	// ForTypes are the types of the pools that name no zones.
	ForTypes []string `json:"forTypes,omitempty"`
	// InZones are the zones of the pools that name no type.
	InZones []string `json:"inZones,omitempty"`
}

// Add takes in a pool's settings, either of which may be empty.
func (n *Needs) Add(machineType string, zones []string) {
	n.Zones = n.Zones || len(zones) == 0
	n.Type = n.Type || machineType == ""
	if machineType == "" {
		n.InZones = union(n.InZones, zones)
	} else if len(zones) == 0 {
		n.ForTypes = union(n.ForTypes, []string{machineType})
	}
}

// Record returns a site's Choices. It calls choose only if a pool leaves something open, and the earlier choices do not fit.
func (n Needs) Record(earlier api.Site, choose func() (Choices, error)) (json.RawMessage, error) {
	chosen, err := Recorded(earlier)
	switch {
	case err != nil, reflect.DeepEqual(n, chosen.For):
	case !n.Zones && !n.Type:
		chosen = Choices{For: n}
	default:
		chosen, err = choose()
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(chosen)
}

// Recorded reads what Record has put into a site.
func Recorded(site api.Site) (chosen Choices, err error) {
	if site.Choices != nil {
		err = json.Unmarshal(site.Choices, &chosen)
	}
	return chosen, err
}

// Choose takes the default type that leaves the most zones. offered has the zones of each type.
func (n Needs) Choose(defaultTypes, zones []string, offered map[string][]string) (Choices, error) {
	for _, kind := range n.ForTypes {
		if zones = common(zones, offered[kind]); len(zones) == 0 {
			return Choices{}, fmt.Errorf("no usable zone of %s offers %s; choose other types, or give each pool its zones",
				n.Region, strings.Join(n.ForTypes, " and "))
		}
	}
	// Subnets that the user gave are all used, as they cost no address.
	limit := max(defaultCount, len(n.Subnets))
	if !n.Type {
		return Choices{For: n, Zones: zones[:min(limit, len(zones))]}, nil
	}
	best := Choices{For: n}
	for _, kind := range defaultTypes {
		left := common(zones, offered[kind])
		left = left[:min(limit, len(left))]
		if len(left) > len(best.Zones) && len(common(n.InZones, offered[kind])) == len(n.InZones) {
			best.Type, best.Zones = kind, left
		}
	}
	if best.Type == "" {
		return Choices{}, fmt.Errorf("none of %s is offered in %s; give each pool a type, or other zones",
			strings.Join(defaultTypes, ", "), strings.Join(union(zones, n.InZones), ", "))
	}
	return best, nil
}

// ZonesOf returns the zones of a pool that names these.
func (c Choices) ZonesOf(own, masters []string) []string {
	switch {
	case len(own) > 0:
		return own
	case c.For.Zones:
		return c.Zones
	}
	// The pool was added to a cluster whose pools all named their zones.
	return masters
}

// union is sorted, and nil if there are no items.
func union(items, others []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(items, others))))
}

func common(items, others []string) []string {
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool { return !slices.Contains(others, item) })
}
