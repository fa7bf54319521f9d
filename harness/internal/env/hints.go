package env

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// logHints are what a manager's log says about why it might not react, or why it ended.
type logHints struct {
	denials []string
	// sources holds the lines that announce the watches of its controllers.
	sources []string
	// refusedFlag is one that it does not have, or whose value it does not accept, and refusal the line that says so.
	refusedFlag, refusal string
	// shuttingDown is set once controller-runtime has begun to stop, and quit once Go's runtime has taken a SIGQUIT.
	shuttingDown, quit bool
}

const mostHints = 500

var denial = regexp.MustCompile(`User \\?"system:serviceaccount:([^"\\]+)\\?" cannot (\w+) resource \\?"([^"\\]+)\\?" in API group \\?"([^"\\]*)`)

// flagRefusal matches the errors of the packages flag and pflag.
var flagRefusal = regexp.MustCompile(`^(?:Error: )?(?:unknown (?:shorthand )?flag:|flag provided but not defined:|flag needs an argument:|invalid (?:argument|value|boolean value) ".*?" for)` +
	`(?: '.' in| flag)? "?(?:-\w, )?--?([\w.-]*\w)`)

func (s *logHints) read(line []byte) {
	s.shuttingDown = s.shuttingDown || bytes.Contains(line, []byte("Stopping and waiting for"))
	s.quit = s.quit || bytes.HasPrefix(line, []byte("SIGQUIT: quit"))
	// Flags are parsed before any watch begins.
	if s.sources == nil {
		if m := flagRefusal.FindSubmatch(line); m != nil {
			s.refusedFlag, s.refusal = string(m[1]), string(line)
		}
	}
	if bytes.Contains(line, []byte("Starting EventSource")) && len(s.sources) < mostHints {
		s.sources = append(s.sources, string(line))
	}
	if !bytes.Contains(line, []byte(" is forbidden: ")) {
		return
	}
	if m := denial.FindSubmatch(line); m != nil {
		text := fmt.Sprintf("RBAC forbids its ServiceAccount %s to %s %s", m[1], m[2], strings.TrimSuffix(string(m[3])+"."+string(m[4]), "."))
		if !slices.Contains(s.denials, text) && len(s.denials) < mostHints {
			s.denials = append(s.denials, text)
		}
	}
}

// Denials returns a sentence for each kind of request that the API server has refused a manager.
func (e *Environment) Denials() []string {
	var sentences []string
	for _, m := range e.all() {
		m.mu.Lock()
		for _, text := range m.hints.denials {
			sentences = append(sentences, m.name+": "+text+".")
		}
		m.mu.Unlock()
	}
	return sentences
}

// Unwatched reports whether a manager's log announces watches, and none of them is on the kind.
func (e *Environment) Unwatched(name, kind string) bool {
	m := e.find(name)
	if m == nil {
		return false
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	mention := regexp.MustCompile(`kind source: [^"]*\b` + regexp.QuoteMeta(kind) + `\b`)
	return len(m.hints.sources) > 0 && !slices.ContainsFunc(m.hints.sources, mention.MatchString)
}
