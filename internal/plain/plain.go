// Package plain keeps text from acting on the terminal or the CI system that shows it.
package plain

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode"

	"al.essio.dev/pkg/shellescape"
)

var (
	escapeSequence = regexp.MustCompile(`(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)`)
	// logCommand begins a command to GitHub Actions, Azure Pipelines, TeamCity, Travis, or a JUnit reader of Jenkins or GitLab.
	logCommand = regexp.MustCompile(`(?i)##\w*\[|\[\[attachment\||travis_(?:fold|time):|` +
		`::(?:error|warning|notice|debug|echo|group|endgroup|stop-commands|save-state|(?:add|remove|set)-\w+)\b`)
)

func hidden(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }

// Text removes whatever could move a terminal's cursor or reorder text, and breaks log commands with a space. It keeps line ends.
func Text(s string) string {
	if strings.ContainsAny(s, "\x1b\u009b") {
		s = escapeSequence.ReplaceAllString(s, "")
	}
	return breakCommands(" ", strings.Map(func(r rune) rune {
		switch {
		case r == '\t':
			return ' '
		case r != '\n' && hidden(r):
			return -1
		}
		return r
	}, s))
}

// Line is Text on one line.
func Line(s string) string { return Text(strings.ReplaceAll(s, "\n", " ")) }

func breakCommands(wedge, s string) string {
	// The pattern is slow, and few texts can match it.
	for strings.ContainsAny(s, "#:|") && logCommand.MatchString(s) {
		s = logCommand.ReplaceAllStringFunc(s, func(command string) string { return command[:1] + wedge + command[1:] })
	}
	return s
}

// Command returns a shell command that Line leaves as it is.
func Command(words ...string) string {
	var line strings.Builder
	for _, r := range shellescape.QuoteCommand(words) {
		if !hidden(r) {
			line.WriteRune(r)
			continue
		}
		// Such a character is always inside single quotes.
		for _, b := range []byte(string(r)) {
			fmt.Fprintf(&line, `'$'\%03o''`, b)
		}
	}
	return breakCommands("''", line.String())
}

// Writer passes on each write as Text.
type Writer struct{ To io.Writer }

func (w Writer) Write(data []byte) (int, error) {
	_, err := io.WriteString(w.To, Text(string(data)))
	return len(data), err
}
