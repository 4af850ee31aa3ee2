package main

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/pkg/install"
	"github.com/installer/installer/pkg/installconfig"
)

var fenced = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")

// manual has the text of each page by its path.
func manual(t *testing.T) map[string]string {
	paths, err := filepath.Glob("../../docs/*.md")
	require.NoError(t, err)
	pages := map[string]string{}
	for _, path := range append(paths, "../../README.md", "../../CHANGELOG.md") {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		pages[path] = string(text)
	}
	return pages
}

func anchors(page string) (all []string) {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(fenced.ReplaceAllString(page, ""), -1) {
		all = append(all, strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return all
}

func TestManualsLinks(t *testing.T) {
	pages := manual(t)
	for path, page := range pages {
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`).FindAllStringSubmatch(fenced.ReplaceAllString(page, ""), -1) {
			target := path
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(path), link[1])
			}
			if _, err := os.Stat(target); assert.NoError(t, err, path) && link[2] != "" {
				assert.Contains(t, anchors(pages[target]), link[2], "%s links to %s", path, target)
			}
		}
		if name := filepath.Base(path); filepath.Base(filepath.Dir(path)) == "docs" && name != "README.md" {
			assert.Contains(t, pages["../../docs/README.md"], "]("+name+")", "the index lacks a page")
		}
	}
}

// The reference has examples of errors, and a test of its own.
func TestManualsConfigs(t *testing.T) {
	count := 0
	for path, page := range manual(t) {
		for _, block := range fenced.FindAllStringSubmatch(page, -1) {
			if block[1] == "yaml" && strings.Contains(block[2], "baseDomain:") && strings.Contains(block[2], "apiVersion:") && filepath.Base(path) != "install-config.md" {
				// An example's key is cut short.
				_, _, err := installconfig.Parse(regexp.MustCompile(`sshKey: .*\.\.\..*`).ReplaceAll([]byte(block[2]), nil))
				assert.NoError(t, err, path)
				count++
			}
		}
	}
	assert.NotZero(t, count)
}

func TestManualsCommandsAndFlagsExist(t *testing.T) {
	count := 0
	for path, page := range manual(t) {
		for _, block := range fenced.FindAllStringSubmatch(strings.ReplaceAll(page, "\\\n", " "), -1) {
			for _, line := range regexp.MustCompile(`(?m)^ *(?:\$ )?(?:sudo )?(?:bin/)?openshift-install ([^|>#&;)\n]*)`).FindAllStringSubmatch(block[2], -1) {
				args, err := shellquote.Split(line[1])
				require.NoError(t, err, path)
				cmd, rest, err := newRoot(&install.Options{Log: install.NewLog(io.Discard), Getenv: os.Getenv}).Find(args)
				require.NoError(t, err, path)
				assert.False(t, cmd.HasSubCommands(), "%s: %s", path, line[1])
				assert.NoError(t, cmd.ParseFlags(rest), "%s: %s", path, line[1])
				count++
			}
		}
	}
	assert.NotZero(t, count)
}
