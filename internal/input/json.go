package input

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"
)

// JSON reads a stream of JSON documents, and leaves out those that are null.
func JSON(text []byte) ([]Document, error) {
	if !utf8.Valid(text) {
		return nil, errors.New("not UTF-8; save it as that")
	}
	var documents []Document
	lines := &lineCounter{text: text}
	for decoder := json.NewDecoder(bytes.NewReader(text)); ; {
		var document Document
		if err := decoder.Decode(&document.JSON); errors.Is(err, io.EOF) {
			return documents, nil
		} else if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			if line := lines.at(syntax.Offset - 1); isDepthError(err) {
				return nil, tooDeep(line)
			}
			return nil, fmt.Errorf("line %d: not valid JSON", lines.line+1)
		} else if err != nil {
			return nil, fmt.Errorf("line %d: the JSON is cut short", lines.at(int64(len(text))-1))
		}
		start := decoder.InputOffset() - int64(len(document.JSON))
		document.Line = lines.at(start)
		if err := checkCount(document.JSON, document.Line); err != nil {
			return nil, err
		}
		w := walker{tokens: json.NewDecoder(bytes.NewReader(document.JSON)), start: start, lines: lines, document: &document}
		if err := w.value(0, false); err != nil {
			return nil, err
		}
		if string(document.JSON) != "null" {
			documents = append(documents, document)
		}
	}
}

// lineCounter gives the lines of offsets that are asked for in rising order.
type lineCounter struct {
	text    []byte
	counted int64
	line    int
}

func (l *lineCounter) at(offset int64) int {
	if offset > l.counted {
		l.line, l.counted = l.line+bytes.Count(l.text[l.counted:offset], []byte("\n")), offset
	}
	return l.line + 1
}

// walker goes through one valid JSON document.
type walker struct {
	tokens   *json.Decoder
	start    int64
	lines    *lineCounter
	document *Document
}

func (w walker) line() int { return w.lines.at(w.start + w.tokens.InputOffset()) }

func (w walker) value(depth int, isItems bool) error {
	token, err := w.tokens.Token()
	switch {
	case err != nil:
		return fmt.Errorf("line %d: a number is too large; put it in quotes", w.line())
	case depth > maxDepth:
		return tooDeep(w.line())
	case token != json.Delim('{') && token != json.Delim('['):
		return nil
	}
	keys := map[json.Token]int{}
	for w.tokens.More() {
		var key json.Token
		if token == json.Delim('{') {
			key, _ = w.tokens.Token() // a key is a string
			if first, repeated := keys[key]; repeated {
				w.document.Warnings = append(w.document.Warnings, fmt.Sprintf("line %d: this key is already set on line %d, whose value is lost; remove one", w.line(), first))
			}
			keys[key] = w.line()
		} else if isItems {
			rest := w.document.JSON[w.tokens.InputOffset():]
			skipped := len(rest) - len(bytes.TrimLeft(rest, ", \t\r\n"))
			w.document.ItemLines = append(w.document.ItemLines, w.lines.at(w.start+w.tokens.InputOffset()+int64(skipped)))
		}
		if err := w.value(depth+1, depth == 0 && key == "items"); err != nil {
			return err
		}
	}
	_, err = w.tokens.Token()
	return err
}
