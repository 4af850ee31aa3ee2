package assemble

import (
	"debug/buildinfo"
	"fmt"
	"os"
	"path/filepath"

	"github.com/installer/installer/pkg/api"
)

const agentPackage = "github.com/installer/installer/cmd/cluster-agent"

// recordAgent describes the agent at path. It is keyed by the file's size and
// time, so that only a new build is hashed.
func recordAgent(dir, path string) (api.Component, entry, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return api.Component{}, entry{}, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return api.Component{}, entry{}, unusableAgent(path, err)
	}
	inputs := fmt.Appendln(nil, format, path, info.Size(), info.ModTime().UnixNano())
	e := entry{file: path, record: entryStem(dir, api.AgentComponent, inputs) + ".json"}
	if c, ok := e.load(); ok {
		return c, e, nil
	}

	build, err := buildinfo.ReadFile(path)
	if err == nil {
		err = checkAgent(build)
	}
	if err != nil {
		return api.Component{}, entry{}, unusableAgent(path, err)
	}
	c, err := e.seal(api.Component{
		Name:    api.AgentComponent,
		Version: build.Main.Version,
		Kind:    api.KindProgram,
		For:     api.ForNodes,
		File:    api.AgentComponent,
	})
	return c, e, err
}

func checkAgent(build *buildinfo.BuildInfo) error {
	if build.Path != agentPackage {
		return fmt.Errorf("it is another program, %s", build.Path)
	}
	var goos, goarch string
	for _, s := range build.Settings {
		switch s.Key {
		case "GOOS":
			goos = s.Value
		case "GOARCH":
			goarch = s.Value
		}
	}
	if platform := goos + "/" + goarch; platform != nodePlatform {
		return fmt.Errorf("it is built for %s, and nodes are %s", platform, nodePlatform)
	}
	return nil
}

func unusableAgent(path string, cause error) error {
	return fmt.Errorf("no usable cluster-agent at %s: %w; use the installer that `make build` packs, or in the source tree run "+
		"`CGO_ENABLED=0 GOOS=%s GOARCH=%s go build -o %s ./cmd/cluster-agent`", path, cause, nodeOS, nodeArch, path)
}
