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
func (r Revision) Agent() (api.AgentConfig, error) {
	config, err := r.Config()
	if err != nil {
		return api.AgentConfig{}, err
	}
	i := slices.IndexFunc(config.Storage.Files, func(f types.File) bool { return f.Path == api.AgentConfigFile })
	if i < 0 || config.Storage.Files[i].Contents.Source == nil {
		return api.AgentConfig{}, errors.New("the revision lacks " + api.AgentConfigFile)
	}
	var agent api.AgentConfig
	content, err := dataurl.DecodeString(*config.Storage.Files[i].Contents.Source)
	if err != nil || json.Unmarshal(content.Data, &agent) != nil {
		return api.AgentConfig{}, errors.New("the revision's " + api.AgentConfigFile + " is malformed")
	}
	return agent, nil
}

// Components are those that a node with this config stores.
func Components(agent api.AgentConfig) []api.Component {
	if agent.Pool == api.MasterPool {
		return agent.Release.For(api.ForNodes, api.ForMasters)
	}
	return agent.Release.For(api.ForNodes)
}
