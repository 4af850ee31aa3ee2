package reference

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"

	"github.com/installer/installer/pkg/installconfig/internal/schema"
)

// Markdown returns a table for each type of object, then the keys that have no
// field.
func Markdown(root *schema.Field) string {
	var b strings.Builder
	objects, paths := objectsOf(root)

	b.WriteString("## Fields\n")
	for _, object := range objects {
		fmt.Fprintf(&b, "\n### %s\n\n| Field | Type | Meaning |\n|---|---|---|\n", places(paths[object.Type]))
		for _, f := range object.Fields {
			fmt.Fprintf(&b, "| `%s` | %s | %s |\n", f.Name, f.TypeName(), f.Description())
		}
	}

	b.WriteString("\n## Other keys\n\n| Key | In | What happens |\n|---|---|---|\n")
	for _, object := range objects {
		for _, extra := range object.Extras {
			fmt.Fprintf(&b, "| `%s` | %s | %s |\n", extra.Name, places(paths[object.Type]), outcome(extra))
		}
	}
	return b.String()
}

// objectsOf returns one object of each Go type, and the paths that have it.
func objectsOf(root *schema.Field) ([]*schema.Field, map[reflect.Type][]string) {
	var objects []*schema.Field
	paths := map[reflect.Type][]string{}
	for f := range root.All() {
		object := f.Item()
		if len(object.Fields) == 0 {
			continue
		}
		if paths[object.Type] == nil {
			objects = append(objects, object)
		}
		paths[object.Type] = append(paths[object.Type], f.Path)
	}
	return objects, paths
}

func places(paths []string) string {
	if paths[0] == "" {
		return "Top level"
	}
	return "`" + strings.Join(paths, "`, `") + "`"
}

func outcome(extra schema.Extra) string {
	switch {
	case extra.Convert != nil:
		return fmt.Sprintf("Converted to `%s`: %s.", extra.Current, extra.Notice)
	case extra.Current != "":
		return fmt.Sprintf("Read as `%s`.", extra.Current)
	case len(extra.Harmless) > 0:
		return fmt.Sprintf("Refused unless `%s`: %s.", extra.Harmless[0], extra.Refusal)
	case extra.Refusal != "":
		return fmt.Sprintf("Refused: %s.", extra.Refusal)
	}
	return fmt.Sprintf("No effect: %s.", cmp.Or(extra.Notice, "other tools write it"))
}
