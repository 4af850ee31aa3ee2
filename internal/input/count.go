package input

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
)

// blockHeader is the end of a line after which indented text follows.
var blockHeader = regexp.MustCompile(`[:-] +[|>][-+0-9]{0,2}$`)

// checkCount refuses a document with too many values before it is parsed. No value starts without punctuation, so it counts that.
func checkCount(text []byte, line int) error {
	var c counter
	for row := range bytes.Lines(text) {
		if bytes.HasPrefix(row, []byte("---")) {
			c = counter{}
		}
		if c.addLine(row); c.values > maxValues {
			return fmt.Errorf("line %d: this document is over the limit of %d keys and list entries; split it", line, maxValues)
		}
		line++
	}
	return nil
}

// counter leaves out comments, quoted text and blocks of text. Where it mistakes something for one, it counts too little.
type counter struct {
	values int
	// quote is that of the text being read.
	quote byte
	// block is the least indent of the block being read. Its first line, which is awaited while begins is set, fixes that.
	block  int
	begins bool
}

func (c *counter) addLine(row []byte) {
	rest := bytes.TrimSpace(row)
	switch indent := len(row) - len(bytes.TrimLeft(row, " ")); {
	case len(rest) == 0:
	case c.block > 0 && indent >= c.block:
		if c.begins {
			c.block, c.begins = indent, false
		}
	default:
		c.block, rest = 0, c.add(rest)
		if c.quote == 0 && blockHeader.Match(rest[max(0, len(rest)-16):]) {
			c.block, c.begins = indent+1, true
		}
	}
}

// add returns the line without its comment.
func (c *counter) add(line []byte) []byte {
	for i, last := 0, byte(' '); i < len(line); i++ {
		switch b := line[i]; {
		case c.quote == '"' && b == '\\':
			i++
		case c.quote != 0:
			if b == c.quote {
				c.quote = 0
			}
		case b == '#' && last == ' ':
			return bytes.TrimSpace(line[:i])
		case (b == '"' || b == '\'') && strings.IndexByte(" \t,:[{'", last) >= 0:
			c.quote = b
		case strings.IndexByte(",:?[{", b) >= 0, b == '-' && (i+1 == len(line) || line[i+1] <= ' '):
			c.values++
		}
		last = line[min(i, len(line)-1)]
	}
	return line
}
