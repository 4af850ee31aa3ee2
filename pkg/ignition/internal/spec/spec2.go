package spec

import (
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
)

// translateSpec2 rewrites the files, units and users of a config of version 2 to mean the same in version 3.
func translateSpec2(root object) error {
	dropEmpty(root)
	storage := child(root, "storage")
	if storage == nil && root["storage"] != nil {
		return errors.New("storage must hold keys, such as files")
	} else if storage == nil {
		storage = object{}
		root["storage"] = storage
	}
	for _, key := range []string{"disks", "raid", "filesystems"} {
		if storage[key] != nil {
			return fmt.Errorf("storage.%s of version 2 is not translated, as a mistake would wipe a disk; write this config in version 3.3.0", key)
		}
	}
	for _, key := range []string{"files", "directories", "links"} {
		for i, node := range children(storage, key) {
			if on := node["filesystem"]; on != nil && on != "root" {
				return fmt.Errorf("storage.%s.%d.filesystem: only root is translated; write this config in version 3.3.0", key, i)
			}
			delete(node, "filesystem")
		}
	}
	for _, file := range children(storage, "files") {
		translateFile(file)
	}
	translateNetworkd(child(root, "networkd"), storage)
	foldRepeats(storage, "files", "path", foldFile)
	translateUnits(child(root, "systemd"))
	for _, user := range children(child(root, "passwd"), "users") {
		maps.Copy(user, child(user, "create"))
		delete(user, "create")
	}
	if config := child(child(root, "ignition"), "config"); config["append"] != nil {
		config["merge"] = config["append"]
		delete(config, "append")
	}
	return nil
}

// translateFile spells out version 2's defaults: a file replaces what is there, and with no source it is empty.
func translateFile(file object) {
	contents := child(file, "contents")
	if contents == nil {
		contents = object{}
	}
	if contents["source"] == nil || contents["source"] == "" {
		contents["source"] = "data:,"
	}
	appends := file["append"] == true
	delete(file, "append")
	if appends {
		delete(file, "contents")
		file["append"] = []any{contents}
		return
	}
	file["contents"] = contents
	if file["overwrite"] == nil {
		file["overwrite"] = true
	}
}

func translateNetworkd(networkd, storage object) {
	files, isList := storage["files"].([]any)
	if !isList && storage["files"] != nil {
		return // the parser names the wrong type
	}
	add := func(name string, unit object) {
		if text, _ := unit["contents"].(string); text != "" {
			files = append(files, object{"path": "/etc/systemd/network/" + name, "mode": 0o644, "overwrite": true, "contents": object{"source": "data:;base64," + base64.StdEncoding.EncodeToString([]byte(text))}})
		}
	}
	for _, unit := range children(networkd, "units") {
		add(fmt.Sprint(unit["name"]), unit)
		for _, dropin := range children(unit, "dropins") {
			add(fmt.Sprint(unit["name"], ".d/", dropin["name"]), dropin)
		}
		delete(networkd, "units")
	}
	storage["files"] = files
}

func translateUnits(systemd object) {
	for _, unit := range children(systemd, "units") {
		if unit["enable"] == true && unit["enabled"] == nil {
			unit["enabled"] = true
		}
		delete(unit, "enable")
		// Version 2 cannot tell these from a key that is absent. Version 3 would empty or unmask the unit.
		maps.DeleteFunc(unit, func(key string, value any) bool {
			return key == "contents" && value == "" || key == "mask" && value == false
		})
	}
	foldRepeats(systemd, "units", "name", func(first, later object) { foldWithList(first, later, "dropins") })
	for _, unit := range children(systemd, "units") {
		foldRepeats(unit, "dropins", "name", maps.Copy)
	}
}

// foldRepeats makes one entry of those that have the same name, which version 2 applied in turn and version 3 refuses.
func foldRepeats(parent object, key, nameKey string, fold func(first, later object)) {
	list, _ := parent[key].([]any)
	var folded []any
	firsts := map[string]object{}
	for _, item := range list {
		entry, _ := item.(object)
		name, named := entry[nameKey].(string)
		if first := firsts[name]; named && first != nil {
			fold(first, entry)
			continue
		}
		firsts[name], folded = entry, append(folded, item)
	}
	if len(folded) < len(list) {
		parent[key] = folded
	}
}

func foldFile(first, later object) {
	if later["append"] == nil {
		clear(first)
	}
	foldWithList(first, later, "append")
}

// foldWithList has the later entry's keys win, but joins the lists under one key.
func foldWithList(first, later object, key string) {
	before, _ := first[key].([]any)
	after, _ := later[key].([]any)
	maps.Copy(first, later)
	if before != nil {
		first[key] = append(before, after...)
	}
}
