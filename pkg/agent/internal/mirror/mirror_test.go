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

func TestLoginsAreMatchedAsKubeletDoes(t *testing.T) {
	secret := []byte(`{"auths": {"broken": {"auth": "abc"}, "https://a.test:5000/v1/": {"username": "old"}, "a.test:5000/team": {"username": "team"},
		"*.b.test": {"username": "any"}, "http://x.b.test/v2/app": {"username": "app"}, "https://index.docker.io/v1/": {"username": "hub"}}}`)
	for repository, want := range map[string][]string{
		"a.test:5000/team/app":  {"team", "old"},
		"a.test/team/app":       {""},
		"x.b.test/app":          {"app", "any"},
		"x.y.b.test/app":        {""},
		"docker.io/library/app": {"hub"},
	} {
		var users []string
		for _, login := range logins(secret, repository) {
			config, err := login.Authorization()
			assert.NoError(t, err)
			users = append(users, config.Username)
		}
		assert.Equal(t, want, users, repository)
	}
}
