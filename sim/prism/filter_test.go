package prism

import (
	"math/rand/v2"
	"strings"
	"testing"
)

var sample = fields{"name": {"it's"}, "status": {"RUNNING"}, "items/id": {"1", "2"}}

func TestFilter(t *testing.T) {
	for text, want := range map[string]bool{
		"":                                     true,
		"name eq 'it''s'":                      true,
		"name eq 'it'":                         false,
		"status eq Prism.TaskStatus'RUNNING'":  true,
		"items/any(a:a/id eq '2')":             true,
		"items/any(a:a/id eq '3')":             false,
		"name eq 'x' and status eq 'RUNNING'":  false,
		"name eq 'x or status eq ''RUNNING'''": false,
		"status eq 'RUNNING' or name eq 'x' and name eq 'y'":   true,
		"(status eq 'RUNNING' or name eq 'x') and name eq 'y'": false,
	} {
		if f, err := parseFilter(text, sample); err != nil || f(sample) != want {
			t.Errorf("%q should be %v (error %v)", text, want, err)
		}
	}
	for _, text := range []string{"size eq '1'", "name ne 'x'", "name eq x", "name eq '", "(name eq 'x'", "name eq 'x')", "name eq 'x' and", strings.Repeat("(", 1000)} {
		if _, err := parseFilter(text, sample); err == nil {
			t.Errorf("%.20q was accepted", text)
		}
	}
}

func TestParenthesesChangeNoFilter(t *testing.T) {
	words := []string{"name eq 'it''s'", "status eq 'x'", "items/any(a:a/id eq '1')", "and", "or", "and", "or", "(", ")", "'", "items/any"}
	random, accepted := rand.New(rand.NewPCG(1, 2)), 0
	for range 5000 {
		var text string
		for range 1 + random.IntN(5) {
			text += " " + words[random.IntN(len(words))]
		}
		plain, err := parseFilter(text, sample)
		if err != nil {
			continue
		}
		accepted++
		if wrapped, err := parseFilter("("+text+")", sample); err != nil || wrapped(sample) != plain(sample) {
			t.Fatalf("%q differs in parentheses (error %v)", text, err)
		}
	}
	if accepted < 100 {
		t.Errorf("only %d filters were valid", accepted)
	}
}
