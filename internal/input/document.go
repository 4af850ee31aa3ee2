package input

import (
	"encoding/json"
	"errors"
	"fmt"
)

const (
	// maxDepth is several times that of the deepest resource definitions.
	maxDepth = 200
	// maxValues bounds the memory that the parser takes for one document.
	maxValues = 200_000
	// maxExpansion is what aliases may add to one file. Each value counts as its text and valueCost.
	maxExpansion = 4 << 20
	valueCost    = 64
)

// Document is one document of a YAML or JSON file. No error or warning about it quotes a value.
type Document struct {
	JSON json.RawMessage
	Line int
	// ItemLines are those of the entries of the top-level key "items".
	ItemLines []int
	// Warnings name the keys whose value a later one replaces.
	Warnings []string
}

// One reads a file that holds one YAML or JSON document.
func One(data []byte) (Document, error) {
	text, err := Text(data)
	if err != nil {
		return Document{}, err
	}
	read := YAML
	if json.Valid(text) {
		read = JSON
	}
	documents, err := read(text)
	switch {
	case err != nil:
		return Document{}, err
	case len(documents) == 0:
		return Document{}, errors.New("the file is empty")
	case len(documents) > 1:
		return Document{}, fmt.Errorf("line %d: a second document begins; give it a file of its own", documents[1].Line)
	}
	return documents[0], nil
}

func tooDeep(line int) error {
	return fmt.Errorf("line %d: the values are nested more than %d deep, which is the limit", line, maxDepth)
}
