//go:build e2e

package console

import (
	"bytes"
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/installer/installer/test/internal/harness"
)

// screenshots is where the pictures go, for a person to look at.
const screenshots = "../../bin/screenshots"

// browser is a session of headless Chromium, driven by WebDriver.
type browser struct{ url string }

type object = map[string]any

func startBrowser(t *testing.T) browser {
	driver := exec.Command("chromedriver", "--port=9515")
	require.NoError(t, driver.Start())
	t.Cleanup(func() { _, _ = driver.Process.Kill(), driver.Wait() })
	b := browser{"http://127.0.0.1:9515"}
	harness.Eventually(t, func(t *assert.CollectT) { call[object](t, b, http.MethodGet, "/status", nil) })
	session := call[struct{ SessionID string }](t, b, http.MethodPost, "/session", object{"capabilities": object{"alwaysMatch": object{
		"goog:loggingPrefs": object{"browser": "SEVERE"},
		"goog:chromeOptions": object{"args": []string{
			"--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--no-first-run", "--hide-scrollbars",
		}},
	}}})
	b.url += "/session/" + session.SessionID
	t.Cleanup(func() { call[any](t, b, http.MethodDelete, "", nil) })
	b.look(t, 1200, "light")
	return b
}

func call[T any](t require.TestingT, b browser, method, path string, body object) T {
	var data []byte
	if body != nil {
		data, _ = json.Marshal(body)
	}
	request, err := http.NewRequest(method, b.url+path, bytes.NewReader(data))
	require.NoError(t, err)
	code, text := send(t, request)
	require.Equal(t, http.StatusOK, code, text)
	var reply struct{ Value T }
	require.NoError(t, json.Unmarshal([]byte(text), &reply))
	return reply.Value
}

func (b browser) open(t require.TestingT, url string) {
	call[any](t, b, http.MethodPost, "/url", object{"url": url})
}

func evaluate[T any](t require.TestingT, b browser, expression string) T {
	return call[T](t, b, http.MethodPost, "/execute/sync", object{"script": "return " + expression, "args": []any{}})
}

func (b browser) text(t require.TestingT) string {
	return evaluate[string](t, b, "document.body.innerText")
}

// await watches the open page, and does not load it again.
func (b browser) await(t *testing.T, pattern string) {
	t.Helper()
	harness.Eventually(t, func(t *assert.CollectT) { assert.Regexp(t, pattern, b.text(t)) })
}

// press takes WebDriver's codes for keys.
func (b browser) press(t require.TestingT, keys ...string) {
	var actions []object
	for _, key := range keys {
		actions = append(actions, object{"type": "keyDown", "value": key}, object{"type": "keyUp", "value": key})
	}
	call[any](t, b, http.MethodPost, "/actions", object{"actions": []object{{"type": "key", "id": "keyboard", "actions": actions}}})
}

func (b browser) devTools(t require.TestingT, command string, parameters object) {
	call[any](t, b, http.MethodPost, "/goog/cdp/execute", object{"cmd": command, "params": parameters})
}

func (b browser) look(t require.TestingT, width int, scheme string) {
	b.devTools(t, "Emulation.setDeviceMetricsOverride", object{"width": width, "height": 960, "deviceScaleFactor": 1, "mobile": false})
	b.devTools(t, "Emulation.setEmulatedMedia", object{"features": []object{{"name": "prefers-color-scheme", "value": scheme}}})
}

func (b browser) photograph(t require.TestingT, name string) {
	require.NoError(t, os.MkdirAll(screenshots, 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(screenshots, name+".png"), call[[]byte](t, b, http.MethodGet, "/screenshot", nil), 0o644))
}

// errors returns those since the last call, such as a refusal to load something from elsewhere.
func (b browser) errors(t require.TestingT) []object {
	return call[[]object](t, b, http.MethodPost, "/se/log", object{"type": "browser"})
}
