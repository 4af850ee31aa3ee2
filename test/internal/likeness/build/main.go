//go:build linux

// Command build puts the likenesses into the cache, for a later run with no network.
package main

import (
	"context"

	"github.com/sirupsen/logrus"

	"github.com/installer/installer/test/internal/likeness"
)

func main() {
	log := logrus.New()
	for _, system := range likeness.Systems {
		path, err := likeness.Build(context.Background(), log, system)
		if err != nil {
			log.Fatal(err)
		}
		log.Infof("The likeness of %s is %s", system, path)
	}
}
