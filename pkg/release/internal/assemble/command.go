package assemble

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"
)

const quotedLines = 15

// urlCredentials matches the user and password of a proxy or mirror.
var urlCredentials = regexp.MustCompile(`://[^/\s]*@`)

// runCommand runs a program in dir. Its error quotes the end of the output.
func runCommand(ctx context.Context, dir string, env []string, program string, args ...string) error {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), env...)
	// An interrupt lets the program stop its own children.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 2 * time.Second
	output, err := cmd.CombinedOutput()
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	lines := strings.Split(strings.TrimSpace(string(output)), "\n")
	tail := strings.Join(lines[max(0, len(lines)-quotedLines):], "\n")
	return fmt.Errorf("%s %s failed (%w); mend what it reports and run the command again:\n%s",
		program, args[0], err, urlCredentials.ReplaceAllString(tail, "://"))
}
