// Package reference writes a documented schema for its three readers: a
// terminal, the reference page and an editor.
package reference

import (
	"fmt"
	"strings"

	"github.com/installer/installer/pkg/installconfig/internal/schema"
)

const terminalWidth = 80

// Text describes f and the fields directly beneath it, under the given title.
func Text(title string, f *schema.Field) string {
	var b strings.Builder
	fmt.Fprintf(&b, "KIND:     InstallConfig\nVERSION:  v1\n\nRESOURCE: %s <%s>\n", title, f.TypeName())
	wrap(&b, "  ", f.Description())
	for i, child := range f.Item().Fields {
		if i == 0 {
			b.WriteString("\nFIELDS:")
		}
		fmt.Fprintf(&b, "\n  %s <%s>\n", child.Name, child.TypeName())
		wrap(&b, "    ", child.Description())
	}
	return b.String()
}

func wrap(b *strings.Builder, indent, text string) {
	var line string
	for word := range strings.FieldsSeq(text) {
		if line != "" && len(indent)+len(line)+1+len(word) > terminalWidth {
			b.WriteString(indent + line + "\n")
			line = ""
		}
		line = strings.TrimSpace(line + " " + word)
	}
	b.WriteString(indent + line + "\n")
}
