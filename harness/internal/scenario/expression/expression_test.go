package expression

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"
)

func TestReads(t *testing.T) {
	for source, want := range map[string]string{
		"self.a.b == 1":                           "a a.b",
		"has(self.a.b) && self['c'][0].d":         "a a.b? c c.[] c.[].d",
		"self.?a.orValue(self.b).size() == 1":     "b a?",
		"self.l.exists(c, c.x.all(c, c.y))":       "l l.[] l.[].x l.[].x.[] l.[].x.[].y",
		"[self.a].exists(self, self.not_of_self)": "a",
		"self.m[self.k].v in ['a']":               "k m m.[] m.[].v",
	} {
		p, err := Compile(source)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, read := range p.Reads {
			got = append(got, strings.Join(read.Path, ".")+map[bool]string{true: "?"}[read.Tested])
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s reads %q", source, got)
		}
	}
}

func TestWhatCouldNeverBeTrueIsUnusable(t *testing.T) {
	ended, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	for source, unusable := range map[string]bool{
		"self.name": true, "self.none": false, "self.name == 'b'": false,
		"lists.range(100000).all(a, lists.range(100000).all(b, a+b >= 0))": true,
	} {
		p, err := Compile(source)
		if err != nil {
			t.Fatal(err)
		}
		ctx := t.Context()
		if strings.HasPrefix(source, "lists") {
			ctx = ended
		}
		if truth, err := p.Eval(ctx, map[string]any{"name": "a"}); truth || errors.Is(err, ErrUnusable) != unusable {
			t.Errorf("%s: got %t, %v", source, truth, err)
		}
	}
}
