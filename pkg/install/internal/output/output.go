// Package output formats what commands print.
package output

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"sigs.k8s.io/yaml"
)

// Format is "json", "yaml", or empty for people.
type Format string

// Encode writes a value for a program.
func Encode[T any](w io.Writer, format Format, value T) error {
	data, err := json.MarshalIndent(value, "", "  ")
	data = append(data, '\n')
	if err == nil && format == "yaml" {
		data, err = yaml.JSONToYAML(data)
	}
	if err == nil {
		_, err = w.Write(data)
	}
	return err
}

// Summarize lists names, or the first few of many.
func Summarize(names []string) string {
	const most = 5
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// Time gives a time in UTC, to the second.
func Time(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") }
