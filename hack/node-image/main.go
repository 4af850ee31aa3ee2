//go:build linux

// Command node-image builds the local platform's node image into the cache, for a later run with no network.
package main

import (
	"context"

	"github.com/sirupsen/logrus"

	"github.com/installer/installer/internal/container"
)

func main() {
	log := logrus.New()
	path, err := container.NodeImage.Build(context.Background(), log)
	if err != nil {
		log.Fatal(err)
	}
	log.Infof("The node image is %s", path)
}
