package installconfig

import (
	"fmt"
	"net/netip"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/installer/installer/pkg/installconfig/internal/schema"
)

// The spellings of YAML 1.1, in which existing files are written.
var (
	trueWords  = []string{"true", "yes", "on"}
	falseWords = []string{"false", "no", "off"}
)

// setScalar reads text as the field's kind. YAML's own guess at the type plays
// no part, so quotes never change a value.
func setScalar(v reflect.Value, f *schema.Field, text string) error {
	var value any
	var err error
	switch f.Kind {
	case schema.Integer:
		value, err = parseInteger(text)
	case schema.Boolean:
		value, err = parseBoolean(text)
	case schema.CIDR:
		value, err = parseCIDR(text)
	case schema.Address:
		value, err = parseAddress(text)
	default:
		value, err = parseChoice(text, f.Enum)
	}
	if err == nil {
		v.Set(reflect.ValueOf(value))
	}
	return err
}

func parseInteger(text string) (int, error) {
	n, err := strconv.ParseUint(text, 10, 31)
	switch {
	case err != nil:
		return 0, fmt.Errorf("%s is not a whole number from 0 to 2147483647", show(text))
	case len(text) > 1 && text[0] == '0':
		return 0, fmt.Errorf("%s could be octal or decimal; remove the leading zero", show(text))
	}
	return int(n), nil
}

func parseBoolean(text string) (bool, error) {
	word := strings.ToLower(text)
	if !slices.Contains(trueWords, word) && !slices.Contains(falseWords, word) {
		return false, fmt.Errorf("%s is neither true nor false", show(text))
	}
	return slices.Contains(trueWords, word), nil
}

func parseCIDR(text string) (netip.Prefix, error) {
	cidr, err := netip.ParsePrefix(text)
	switch {
	case err != nil:
		return cidr, fmt.Errorf("%s is not a CIDR, such as 10.0.0.0/16", show(text))
	case !cidr.Addr().Is4():
		return cidr, fmt.Errorf("%s is IPv6, which is not supported; give IPv4 networks only", cidr)
	case cidr != cidr.Masked():
		return cidr, fmt.Errorf("%s does not start at its network address; write %s", cidr, cidr.Masked())
	}
	return cidr, nil
}

func parseAddress(text string) (netip.Addr, error) {
	address, err := netip.ParseAddr(text)
	switch {
	case err != nil:
		return address, fmt.Errorf("%s is not an IP address", show(text))
	case !address.Is4():
		return address, fmt.Errorf("%s is IPv6, which is not supported; give an IPv4 address", show(text))
	}
	return address, nil
}

// parseChoice returns the proper spelling of text. With no choices, all is valid.
func parseChoice(text string, choices []string) (string, error) {
	if len(choices) == 0 {
		return text, nil
	}
	for _, choice := range choices {
		if strings.EqualFold(choice, text) {
			return choice, nil
		}
	}
	return "", fmt.Errorf("%s is not one of %s", show(text), strings.Join(choices, ", "))
}
