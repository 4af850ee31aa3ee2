package mirror

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/installer/installer/pkg/api"
)

func TestPlaces(t *testing.T) {
	p := Proxy{Mirrors: []api.Mirror{
		{Source: "a.test", Mirrors: []string{"all.test/a"}},
		{Source: "a.test/team", Mirrors: []string{"first.test/x", "second.test:5000"}},
	}}
	assert.Equal(t, []string{"first.test/x/app", "second.test:5000/app", "all.test/a/team/app"}, p.places("a.test/team/app"))
	assert.Equal(t, []string{"all.test/a/teammate"}, p.places("a.test/teammate"))
	assert.Empty(t, p.places("a.test.evil/team"))
}
