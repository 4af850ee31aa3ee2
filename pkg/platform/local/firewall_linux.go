package local

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/coreos/go-iptables/iptables"
)

type chain struct{ table, name string }

var (
	forward     = chain{"filter", "FORWARD"}
	input       = chain{"filter", "INPUT"}
	postrouting = chain{"nat", "POSTROUTING"}
	prerouting  = chain{"nat", "PREROUTING"}
	output      = chain{"nat", "OUTPUT"}
)

type rule struct {
	chain chain
	spec  []string
}

func (r rule) String() string { return r.chain.name + " " + strings.Join(r.spec, " ") }

// addRules puts the cluster's rules first, ahead of Docker's and ufw's, which drop what is forwarded.
func (c cluster) addRules(network netip.Prefix) error {
	tables, err := iptables.New()
	if err != nil {
		return err
	}
	for _, r := range []struct {
		chain chain
		spec  string
	}{
		{forward, fmt.Sprintf("-i %s -j ACCEPT", c.bridge())},
		{forward, fmt.Sprintf("-o %s -m conntrack --ctstate RELATED,ESTABLISHED -j ACCEPT", c.bridge())},
		{postrouting, fmt.Sprintf("-s %[1]s ! -d %[1]s -j MASQUERADE", network)},
	} {
		spec := append([]string{"-m", "comment", "--comment", c.mark()}, strings.Fields(r.spec)...)
		if err := tables.InsertUnique(r.chain.table, r.chain.name, 1, spec...); err != nil {
			return err
		}
	}
	return nil
}

// rules lists the rules whose comment is exactly the cluster's mark.
func (c cluster) rules() ([]rule, error) {
	tables, err := iptables.New()
	if err != nil {
		return nil, err
	}
	var rules []rule
	for _, chain := range []chain{forward, input, postrouting, prerouting, output} {
		lines, err := tables.List(chain.table, chain.name)
		if err != nil {
			return nil, err
		}
		for _, line := range lines {
			// A line is "-A <chain> <spec>"; ours have no quotes.
			words := strings.Fields(line)
			if i := slices.Index(words, "--comment"); i > 0 && words[i+1] == c.mark() {
				rules = append(rules, rule{chain, words[2:]})
			}
		}
	}
	return rules, nil
}

func (r rule) insert() error {
	tables, err := iptables.New()
	if err != nil {
		return err
	}
	return tables.InsertUnique(r.chain.table, r.chain.name, 1, r.spec...)
}

func (r rule) delete() error {
	tables, err := iptables.New()
	if err != nil {
		return err
	}
	return tables.DeleteIfExists(r.chain.table, r.chain.name, r.spec...)
}
