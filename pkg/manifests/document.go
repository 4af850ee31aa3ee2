package manifests

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	kubectlyaml "go.yaml.in/yaml/v2"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Document returns as JSON a file that holds one YAML or JSON document of any kind. Its errors never quote a value.
func Document(data []byte) (json.RawMessage, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || json.Valid(text) {
		return text, err
	}
	var first, second yaml.Node
	nodes := yaml.NewDecoder(bytes.NewReader(text))
	if err := nodes.Decode(&first); errors.Is(err, io.EOF) {
		return nil, errors.New("the file is empty")
	} else if err != nil {
		return nil, syntaxError(text, err)
	}
	if err := nodes.Decode(&second); err == nil && second.Content[0].Tag != "!!null" {
		return nil, fmt.Errorf("line %d: a second document begins; give it a file of its own", second.Line)
	} else if err != nil && !errors.Is(err, io.EOF) {
		return nil, syntaxError(text, err)
	}
	if err := checkKeys(&first); err != nil {
		return nil, err
	}
	document, err := nextAsJSON(kubectlyaml.NewDecoder(bytes.NewReader(text)))
	if err != nil {
		return nil, errors.New("it has a key, tag or alias that JSON cannot express")
	}
	return document, nil
}
