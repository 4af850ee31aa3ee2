//go:build linux

// Command node-image builds the local platform's node image into the cache, for a later run with no network.
package main

import (
	"context"

	"github.com/sirupsen/logrus"

	"github.com/installer/installer/pkg/platform/local"
)

func main() {
	log := logrus.New()
	path, err := local.New(log).NodeImage(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	log.Infof("The node image is %s", path)
}
