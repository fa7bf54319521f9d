package env

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// signs are what a manager's log says about why it might not react.
type signs struct {
	denials []string
	// sources holds the lines that announce the watches of its controllers.
	sources []string
}

const mostSigns = 500

var denial = regexp.MustCompile(`User \\?"system:serviceaccount:([^"\\]+)\\?" cannot (\w+) resource \\?"([^"\\]+)\\?" in API group \\?"([^"\\]*)`)

func (s *signs) read(line []byte) {
	if bytes.Contains(line, []byte("Starting EventSource")) && len(s.sources) < mostSigns {
		s.sources = append(s.sources, string(line))
	}
	if !bytes.Contains(line, []byte(" is forbidden: ")) {
		return
	}
	if m := denial.FindSubmatch(line); m != nil {
		text := fmt.Sprintf("RBAC forbids its ServiceAccount %s to %s %s", m[1], m[2], strings.TrimSuffix(string(m[3])+"."+string(m[4]), "."))
		if !slices.Contains(s.denials, text) && len(s.denials) < mostSigns {
			s.denials = append(s.denials, text)
		}
	}
}

// Denials returns a sentence for each kind of request that the API server has refused a manager.
func (e *Environment) Denials() []string {
	var sentences []string
	for _, m := range e.all() {
		m.mu.Lock()
		for _, text := range m.signs.denials {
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
	return len(m.signs.sources) > 0 && !slices.ContainsFunc(m.signs.sources, mention.MatchString)
}
