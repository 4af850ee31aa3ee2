// Package providerspec has what the clouds' providerSpec values share with those of Red Hat's installer.
package providerspec

import (
	"encoding/json"
	"fmt"

	"github.com/installer/installer/pkg/api"
	"github.com/installer/installer/pkg/machines"
)

// APIVersion is that of every kind.
const APIVersion = "machine.openshift.io/v1beta1"

// Decode is machines.DecodeSpec for a value that must be of a kind.
func Decode[T any](value json.RawMessage, kind string) (T, error) {
	spec, err := machines.DecodeSpec[T](value)
	if err != nil {
		return spec, err
	}
	var header struct{ APIVersion, Kind string }
	if json.Unmarshal(value, &header) != nil || header.APIVersion != APIVersion || header.Kind != kind {
		return spec, fmt.Errorf("apiVersion must be %s, and kind %s", APIVersion, kind)
	}
	return spec, nil
}

// ByZone returns one value for each zone of the masters, and one with all the zones for a compute pool.
// place gets either a zone or the zones.
func ByZone[T any](pool string, zones []string, place func(zone string, zones []string) T) (values []json.RawMessage, err error) {
	if pool != api.MasterPool {
		value, err := json.Marshal(place("", zones))
		return []json.RawMessage{value}, err
	}
	values = make([]json.RawMessage, len(zones))
	for n, zone := range zones {
		if values[n], err = json.Marshal(place(zone, nil)); err != nil {
			return nil, err
		}
	}
	return values, nil
}
