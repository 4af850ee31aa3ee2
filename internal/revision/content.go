package revision

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/coreos/ignition/v2/config/v3_3/types"
	"github.com/vincent-petithory/dataurl"

	"github.com/installer/installer/pkg/api"
)

// Config parses the revision.
func (r Revision) Config() (types.Config, error) {
	var config types.Config
	if err := json.Unmarshal(r, &config); err != nil {
		return types.Config{}, fmt.Errorf("revision %s is no Ignition config: %w", r.ID(), err)
	}
	return config, nil
}

// Agent returns what the revision tells the agent, which includes its pool and its release.
func (r Revision) Agent() (agent api.AgentConfig, err error) {
	content, found, err := r.File(api.AgentConfigFile)
	switch {
	case err != nil:
		return agent, err
	case !found:
		return agent, errors.New("the revision lacks " + api.AgentConfigFile)
	case json.Unmarshal(content, &agent) != nil:
		return api.AgentConfig{}, malformed(api.AgentConfigFile)
	}
	return agent, nil
}

// File returns the content of one of the installer's own files, which are inline and not compressed.
func (r Revision) File(path string) (content []byte, found bool, err error) {
	config, err := r.Config()
	i := slices.IndexFunc(config.Storage.Files, func(f types.File) bool { return f.Path == path && f.Contents.Source != nil })
	if err != nil || i < 0 {
		return nil, false, err
	}
	decoded, err := dataurl.DecodeString(*config.Storage.Files[i].Contents.Source)
	if err != nil {
		return nil, false, malformed(path)
	}
	return decoded.Data, true, nil
}

// malformed quotes nothing of the file, which may hold a secret.
func malformed(path string) error { return errors.New("the revision's " + path + " is malformed") }

// Components are those that a node with this config stores.
func Components(agent api.AgentConfig) []api.Component {
	if agent.Pool == api.MasterPool {
		return agent.Release.For(api.ForNodes, api.ForMasters)
	}
	return agent.Release.For(api.ForNodes)
}
