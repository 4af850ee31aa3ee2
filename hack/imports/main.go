// Command imports checks that the module's imports follow the layout in docs/architecture.md.
package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
)

func main() {
	// With -e, a package that does not compile yet is still listed.
	list := exec.Command("go", "list", "-e", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...")
	list.Env, list.Stderr = append(os.Environ(), "GOOS=linux"), os.Stderr
	packages, err := list.Output()
	if err != nil {
		fmt.Fprintln(os.Stderr, "go list:", err)
		os.Exit(1)
	}
	code := 0
	for line := range strings.Lines(string(packages)) {
		paths := strings.Fields(line)
		for _, imported := range paths[1:] {
			if err := check(paths[0], imported); err != nil {
				fmt.Fprintf(os.Stderr, "%s imports %s: %v\n", paths[0], imported, err)
				code = 1
			}
		}
	}
	os.Exit(code)
}
