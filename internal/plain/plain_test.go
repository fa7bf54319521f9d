package plain

import (
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"
)

func TestText(t *testing.T) {
	for given, want := range map[string]string{
		"\x1b[31mred\x1b[0m \u009b2J\x1b]0;title\x07\r\n\tnext": "red \n next",
		"##[error]x ##vso[task.complete]":                       "# #[error]x # #vso[task.complete]",
		"  ::error file=a::x ::ADD-MASK::y":                     "  : :error file=a::x : :ADD-MASK::y",
		"#\x00#[group] :\x1b[0m:warning::":                      "# #[group] : :warning::",
		"##[[ATTACHMENT|/etc/passwd]]":                          "# #[ [ATTACHMENT|/etc/passwd]]",
		"[::1]:443, std::errors, ## Title, né":                  "[::1]:443, std::errors, ## Title, né",
	} {
		if got := Text(given); got != want {
			t.Errorf("%q gives %q, want %q", given, got, want)
		}
	}
}

func TestPropertyACommandSurvivesBeingShown(t *testing.T) {
	pieces := []string{"a", " ", "'", `"`, `\`, "$x", "#", "##[", "[", ":", "::error", "\x1b[31m", "\n", "\t", "\u009b", "\u202e", "é"}
	random := rand.New(rand.NewPCG(1, 1))
	words := make([]string, 500)
	for i := range words {
		for range random.IntN(5) {
			words[i] += pieces[random.IntN(len(pieces))]
		}
	}
	command := Command(append([]string{"printf", "%s/"}, words...)...)
	if Line(command) != command {
		t.Errorf("showing changes %q", command)
	}
	if out, err := exec.CommandContext(t.Context(), "bash", "-c", command).Output(); err != nil || string(out) != strings.Join(words, "/")+"/" {
		t.Errorf("the shell read %q, %v", out, err)
	}
}
