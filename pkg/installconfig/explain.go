package installconfig

import (
	"embed"
	"fmt"
	"io"
	"strings"

	"github.com/installer/installer/pkg/installconfig/internal/reference"
	"github.com/installer/installer/pkg/installconfig/internal/schema"
)

// source holds the files that declare the types of a Config, for their field
// comments.
//
//go:embed config.go pool.go networking.go kubernetes.go system.go platform.go platform_*.go monitoring.go
var source embed.FS

// Explain writes the reference for one field, named as in
// "installconfig.networking.mtu".
func Explain(w io.Writer, path string) error {
	const rootName = "installconfig"
	field, err := documentedSchema()
	if err != nil {
		return err
	}
	names := strings.Split(path, ".")
	if !strings.EqualFold(names[0], rootName) {
		return fmt.Errorf("cannot explain %q: the path starts with %s, as in %[2]s.platform", path, rootName)
	}
	title := rootName
	for _, name := range names[1:] {
		name, _, _ = strings.Cut(name, "[") // so that a path from an error message works
		child := field.Field(name)
		if child == nil {
			return fmt.Errorf("%s has no field %q; %s", title, name, advise(field.Item(), name))
		}
		field, title = child, title+"."+child.Name
	}
	_, err = io.WriteString(w, reference.Text(title, field))
	return err
}

func documentedSchema() (*schema.Field, error) {
	root := newSchema()
	if err := root.Document(source); err != nil {
		return nil, err
	}
	root.Doc = "The " + FileName + " that describes a cluster."
	return root, nil
}
