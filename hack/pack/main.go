// Command pack assembles the release and appends it to an installer:
//
//	go run ./hack/pack -o bin/openshift-install <plain installer> <cluster-agent>
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/sirupsen/logrus"

	"github.com/installer/installer/pkg/release"
)

func main() {
	output := flag.String("o", "", "the packed installer to write")
	addons := flag.String("addons", "", "the add-ons to pack, separated by spaces")
	flag.Parse()
	if *output == "" || flag.NArg() != 2 {
		fmt.Fprintln(os.Stderr, "usage: pack -o <packed installer> <plain installer> <cluster-agent>")
		os.Exit(2)
	}
	log := logrus.New()
	log.SetFormatter(&logrus.TextFormatter{DisableTimestamp: true})
	if err := run(log, *output, flag.Arg(0), flag.Arg(1), strings.Fields(*addons)); err != nil {
		fmt.Fprintln(os.Stderr, "pack:", err)
		os.Exit(1)
	}
}

func run(log logrus.FieldLogger, output, installer, agent string, addons []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := checkInstaller(installer); err != nil {
		return err
	}
	r, err := release.Open(ctx, release.Options{Log: log, Agent: agent, Addons: addons})
	if err != nil {
		return err
	}
	defer func() { _ = r.Close() }()
	return pack(output, installer, r)
}
