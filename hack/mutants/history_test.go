package main

import (
	"bytes"
	"path"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

func TestEveryReversalAndTargetFitsItsPin(t *testing.T) {
	t.Setenv("GOPROXY", "off")
	t.Setenv("GOSUMDB", "off")
	for _, c := range components {
		t.Run(c.name, func(t *testing.T) {
			s, err := fetch(t.Context(), c)
			if err != nil {
				t.Skipf("the pin is not in the module cache, where simctl setup puts it: %v", err)
			}
			mutants, err := reverse(c.name, s)
			if err != nil || len(mutants) == 0 {
				t.Fatal(len(mutants), err)
			}
			for _, m := range mutants {
				texts, _ := m.texts()
				for name, text := range texts {
					if path.Ext(name) == ".go" {
						_, err = parseGo(name, text)
					} else {
						_, err = yaml.YAMLToJSONStrict(text)
					}
					if original, _ := s.read(name); err != nil || bytes.Equal(text, original) {
						t.Errorf("%s leaves %s as it was, or broken: %v\n%s", m.ID, name, err, m.Diff)
					}
				}
			}
			for _, f := range c.files {
				text, _ := s.read(f.path)
				if mutants, err := generate(c.name, f, text); err != nil || len(mutants) == 0 {
					t.Errorf("%s gives %d mutants: %v", f.path, len(mutants), err)
				}
			}
		})
	}
}

func TestAnEditNeedsExactlyOnePlace(t *testing.T) {
	for e, want := range map[edit]string{
		{Func: "unlisted", Find: `""`, Put: "$0 + zone"}: `{ zone = "" + zone }`,
		{Match: `(n)\+\+`, Put: "${1}--"}:                "\tn--\n",
		{Find: `""`}:                                     "matches 4 times",
		{Func: "whole", Find: "zone"}:                    "matches 0 times",
		{Func: "gone", Find: "zone"}:                     "no function gone",
		{Find: "n++", Match: "n"}:                        "either find or match",
		{Match: "("}:                                     "missing closing",
	} {
		text, _, err := e.apply([]byte(program))
		if err != nil {
			text = []byte(err.Error())
		}
		if !strings.Contains(string(text), want) {
			t.Errorf("%v: no %q in %s", e, want, text)
		}
	}
}

func TestExactlyTheMissesNeedAReason(t *testing.T) {
	for _, c := range []struct {
		code                  int
		missed, text, problem string
	}{
		{1, "", "`pr` caught 2 (100%)", ""},
		{0, "No cloud has it.", "`pr` caught 1 (50%).\n\n`a2` is missed. It breaks. No cloud has it.", ""},
		{0, "", "| a | 1 | 1 | 0 |", "a2 is missed, and has no reason"},
		{1, "No cloud has it.", "| a | 2 | 0 | 0 |", "a2 is caught"},
		{3, "", "no score yet", "a2 has no verdict"},
		{-1, "No cloud has it.", "| a | 1 | 0 | 1 |", "a2 does not compile"},
	} {
		slots := each(named("a1", "a2"))
		slots[1][0].fault, slots[1][0].missed = "It breaks.", c.missed
		s := scripted(ledger{dir: t.TempDir()}, map[string]int{"a1 pr": 1, "a2 pr": c.code}, new([]string))
		results, err := s.run(slots)
		if err != nil {
			t.Fatal(err)
		}
		text, err := scoreHistory(slots, results, 2)
		if !strings.Contains(text, c.text) || (err == nil) != (c.problem == "") || err != nil && !strings.Contains(err.Error(), c.problem) {
			t.Errorf("%v: got %v and\n%s", c, err, text)
		}
	}
}
