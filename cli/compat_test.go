package cli

import (
	"os"
	"strings"
	"testing"
)

func TestReleasedCommandsAndFlagsExist(t *testing.T) {
	list, err := os.ReadFile("../compat/testdata/commands.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(list)) {
		path, _, _ := strings.Cut(line, " -")
		root := newRoot()
		root.InitDefaultCompletionCmd()
		cmd, rest, err := root.Find(strings.Fields(path))
		if err != nil || len(rest) > 0 {
			t.Errorf("simctl %s is gone", path)
			continue
		}
		flags := cmd.Flags()
		flags.AddFlagSet(cmd.LocalFlags())
		flags.AddFlagSet(cmd.InheritedFlags())
		for flag := range strings.FieldsSeq(line[len(path):]) {
			if name, long := strings.CutPrefix(flag, "--"); long && flags.Lookup(name) == nil || !long && flags.ShorthandLookup(flag[1:]) == nil {
				t.Errorf("simctl %s has lost %s", path, flag)
			}
		}
	}
}
