package manifests

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEveryPurposeHasItsTemplate(t *testing.T) {
	builtIn := BuiltIn()
	for path, purpose := range purposes {
		assert.Equal(t, purpose, builtIn[path], path)
	}
}
