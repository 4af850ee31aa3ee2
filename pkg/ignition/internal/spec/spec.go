// Package spec reads an Ignition config of any version as one of version 3.3, which every supported system's Ignition knows.
package spec

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/coreos/ignition/v2/config/v3_3"
	"github.com/coreos/ignition/v2/config/v3_3/types"
)

// maxLinks bounds Ignition's own check, which compares every path with every link.
const maxLinks = 1000

var version = regexp.MustCompile(`^([23])\.(\d{1,3})\.\d+(-experimental)?$`)

// Read returns a config, and a warning for each key that it leaves out. Neither those nor the errors quote contents.
func Read(text []byte) (types.Config, []string, error) {
	var root object
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if decoder.Decode(&root) != nil {
		return types.Config{}, nil, errors.New("not an Ignition config, which has keys such as ignition and storage")
	}
	if root["variant"] != nil {
		return types.Config{}, nil, errors.New("this is a Butane file; run `butane` on it, and give what that writes")
	}
	ignition := child(root, "ignition")
	given := version.FindStringSubmatch(fmt.Sprint(ignition["version"]))
	if given == nil {
		return types.Config{}, nil, errors.New("ignition.version must be that of an Ignition config of version 2 or 3, such as 3.3.0")
	}
	if len(children(child(root, "storage"), "links")) > maxLinks {
		return types.Config{}, nil, fmt.Errorf("storage.links is over the limit of %d entries; make them in a unit", maxLinks)
	}
	minor, _ := strconv.Atoi(given[2]) // it matched
	later := given[1] == "3" && minor > int(types.MaxVersion.Minor)
	if given[1] == "2" {
		if err := translateSpec2(root); err != nil {
			return types.Config{}, nil, err
		}
	}
	// Each version only adds to the one before.
	if given[1] == "2" || later {
		ignition["version"] = types.MaxVersion.String()
	}
	config, warnings, err := parse(root, later)
	if err == nil && later && minor >= 6 {
		err = refuseSpecialModes(config)
	}
	if err == nil && !reflect.ValueOf(config.Ignition.Config).IsZero() {
		err = errors.New("ignition.config cannot be honoured, as what it fetches cannot be checked; list that config as a snippet")
	}
	return config, warnings, err
}

func parse(root object, later bool) (config types.Config, warnings []string, err error) {
	dropEmpty(root)
	text, err := json.Marshal(root)
	if err != nil {
		return config, nil, err
	}
	config, report, err := v3_3.ParseCompatibleVersion(text)
	var problems []string
	for _, entry := range report.Entries {
		place := strings.TrimPrefix(entry.Context.String(), "$.")
		unused := strings.HasPrefix(strings.ToLower(entry.Message), "unused key")
		switch value := lookUp(root, entry.Context.Path); {
		case unused && (value == false || value == "" || value == "root" && strings.HasSuffix(place, ".filesystem")):
			warnings = append(warnings, place+" has no effect; remove it")
		case unused && later:
			problems = append(problems, place+": the nodes' Ignition reads version 3.3, which has no such field; remove it")
		case unused && strings.HasSuffix(place, ".inline"):
			problems = append(problems, place+": only Butane has this field; give a data URL as source, or run `butane` on a Butane file")
		case unused || entry.Kind.IsFatal():
			// To Ignition a key that it ignores is only worth a warning.
			problems = append(problems, strings.TrimPrefix(place+": ", "$: ")+entry.Message)
		}
	}
	if problems != nil {
		err = errors.New(strings.Join(problems, "; "))
	}
	return config, warnings, err
}

// refuseSpecialModes is for version 3.6, the first in which Ignition sets these bits.
func refuseSpecialModes(config types.Config) error {
	const problem = "storage.%s.%d.mode: the nodes' Ignition reads version 3.3, which does not set the setuid, setgid or sticky bit; set it in a unit"
	for i, file := range config.Storage.Files {
		if file.Mode != nil && *file.Mode > 0o777 {
			return fmt.Errorf(problem, "files", i)
		}
	}
	for i, folder := range config.Storage.Directories {
		if folder.Mode != nil && *folder.Mode > 0o777 {
			return fmt.Errorf(problem, "directories", i)
		}
	}
	return nil
}
