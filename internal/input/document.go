package input

import (
	"encoding/json"
	"errors"
	"fmt"
)

const (
	// maxDepth is several times that of the deepest resource definitions.
	maxDepth = 200
	// maxPunctuation bounds the memory for one document before it is parsed: no value starts without punctuation.
	maxPunctuation = 300_000
	// maxExpansion is what aliases may add to one file.
	maxExpansion = 8 << 20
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

func tooManyValues(line int) error {
	return fmt.Errorf("line %d: this document is over the limit of %d keys and list entries, counted by their punctuation; split it", line, maxPunctuation)
}

// meter counts the characters that can start a key or a list entry.
type meter struct {
	count int
	last  byte
}

func (m *meter) add(text []byte) (withinLimit bool) {
	for _, b := range text {
		if b == ',' || b == ':' || b == '?' || b == '[' || b == '{' || m.last == '-' && (b <= ' ' || b > '~') {
			m.count++
		}
		m.last = b
	}
	return m.count <= maxPunctuation
}
