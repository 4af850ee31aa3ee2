// Command minors assembles Kubernetes minors into the cache, for a later run with no network. With no argument it takes them all:
//
//	go run ./hack/minors 1.33
package main

import (
	"context"
	"flag"
	"slices"
	"strings"

	"github.com/sirupsen/logrus"

	"github.com/installer/installer/internal/lock"
	"github.com/installer/installer/pkg/release"
)

func main() {
	addons := flag.String("addons", "", "add-ons to assemble too, with spaces between them")
	flag.Parse()
	log := logrus.New()
	for _, minor := range lock.Embedded().Minors {
		if flag.NArg() > 0 && !slices.Contains(flag.Args(), minor.Name()) {
			continue
		}
		r, err := release.Open(context.Background(), release.Options{Log: log, Agent: "bin/plain/cluster-agent", Minor: minor.Name(), Addons: strings.Fields(*addons)})
		if err != nil {
			log.Fatal(err)
		}
		_ = r.Close() // it was only read
	}
}
