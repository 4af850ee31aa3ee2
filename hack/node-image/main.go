//go:build linux

// Command node-image builds the node image into the cache, for a later run with no network.
package main

import (
	"context"
	"flag"

	"github.com/sirupsen/logrus"

	"github.com/installer/installer/internal/container"
	"github.com/installer/installer/internal/diskimage"
)

func main() {
	disk := flag.Bool("disk", false, "build the bootable disk, and not the containers' file system")
	flag.Parse()

	log := logrus.New()
	path, err := build(context.Background(), log, *disk)
	if err != nil {
		log.Fatal(err)
	}
	log.Infof("The node image is %s", path)
}

func build(ctx context.Context, log logrus.FieldLogger, disk bool) (string, error) {
	if !disk {
		return container.NodeImage.Build(ctx, log)
	}
	files, err := diskimage.Build(ctx, log)
	return files.Disk, err
}
