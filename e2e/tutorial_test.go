package e2e_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var (
	// example is a block of commands, and the block right after it that shows their output.
	example = regexp.MustCompile("(?s)```sh\n(.*?)```\n(?:\n```text\n(.*?)```)?")
	seconds = regexp.MustCompile(`\d+\.\d+s`)
)

// followTutorial runs the tutorial's commands in a checkout of CAPV. Each must print what the page shows, but for times and spacing.
func followTutorial(ctx context.Context, checkout string) {
	general := func(text string) string {
		return strings.Join(strings.Fields(seconds.ReplaceAllString(text, "Ts")), " ")
	}
	commit(ctx, checkout)
	failures := 0
	for _, block := range example.FindAllStringSubmatch(readFile("../docs/tutorial.md"), -1) {
		commands, shown := block[1], block[2]
		By(commands)
		cmd := exec.CommandContext(ctx, "sh", "-ec", commands)
		cmd.Dir, cmd.Env = checkout, append(os.Environ(), "ARTIFACTS=", "PATH="+filepath.Dir(binary)+":"+os.Getenv("PATH"))
		output, _ := cmd.CombinedOutput()
		code := 0
		if strings.HasPrefix(shown, "FAIL") {
			code, failures = 1, failures+1
		}
		printed := general(outcome{cmd.ProcessState.ExitCode(), string(output)}.exits(code))
		for line := range strings.Lines(strings.ReplaceAll(shown, "...", "")) {
			Expect(printed).To(ContainSubstring(general(line)), "%s", output)
		}
	}
	Expect(failures).To(Equal(1))
}
