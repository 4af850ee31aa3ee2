//go:build linux

// Command build puts the tests' OpenStack into the cache, for a later run with no network.
package main

import (
	"context"

	"github.com/sirupsen/logrus"

	"github.com/installer/installer/test/internal/openstackrig"
)

func main() {
	log := logrus.New()
	log.SetLevel(logrus.DebugLevel)
	layers, err := openstackrig.Build(context.Background(), log)
	if err != nil {
		log.Fatal(err)
	}
	log.Infof("OpenStack is in %s", layers.Services)
}
