package installconfig

import (
	"fmt"
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"

	"github.com/installer/installer/pkg/installconfig/internal/schema"
	"github.com/installer/installer/pkg/installconfig/internal/yamltree"
)

func (d decoder) unknownKey(parent string, entry *yamltree.Node, object *schema.Field) {
	if d.full() { // advice is slow to find, and would not be shown
		d.omitted++
		return
	}
	path := schema.Join(parent, showKey(entry.Key))
	isPlatformKey := object.Type == reflect.TypeFor[Platform]() || object.Type == reflect.TypeFor[PoolPlatform]()
	if isPlatformKey && entry.Kind == yamltree.Mapping && len(placesOf(entry.Key)) == 0 {
		d.reject(path, entry.Line, "%s is not a platform of this installer; it has %s", show(strings.ToLower(entry.Key)), platformNames())
		d.unread[parent] = true
		return
	}
	d.reject(path, entry.Line, "unknown key; %s", advise(object, entry.Key))
}

// advise says what to write instead of a key that the object does not have.
func advise(object *schema.Field, key string) string {
	if extra := object.Extra(key); extra != nil && extra.Current != "" {
		return "it is now " + extra.Current
	}
	var advice []string
	if name := nearest(object.Names(), key); name != "" {
		advice = append(advice, fmt.Sprintf("did you mean %s?", name))
	}
	if places := placesOf(key); len(places) > 0 {
		advice = append(advice, "it belongs "+strings.Join(places, " or "))
	}
	switch {
	case len(advice) > 0:
		return strings.Join(advice, " If not, ")
	case len(object.Fields) == 0:
		return "there are none here"
	}
	return "the keys here are " + strings.Join(object.Names(), ", ")
}

// nearest returns the name of which key is most likely a misspelling, if any.
func nearest(names []string, key string) string {
	if !isPlain(key) {
		return ""
	}
	best, bestDistance := "", max(2, utf8.RuneCountInString(key)/3)+1
	for _, name := range names {
		if distance := levenshtein.ComputeDistance(strings.ToLower(key), strings.ToLower(name)); distance < bestDistance {
			best, bestDistance = name, distance
		}
	}
	return best
}

// placesOf names the sections that do take key.
func placesOf(key string) []string {
	var places []string
	for f := range configSchema().All() {
		extra := f.Item().Extra(key)
		switch {
		case f.Field(key) == nil && (extra == nil || extra.Refusal != "" && len(extra.Harmless) == 0):
		case f.Path == "":
			places = append(places, "at the top level")
		default:
			places = append(places, "under "+f.Path)
		}
	}
	return places
}
