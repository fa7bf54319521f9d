package main

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

func named(ids ...string) (mutants []mutant) {
	for _, id := range ids {
		mutants = append(mutants, mutant{ID: id, Diff: "- " + id + "\n", component: id[:1], texts: func() (map[string][]byte, error) { return nil, nil }})
	}
	return mutants
}

func firsts(slots []slot) (ids []string) {
	for _, s := range slots {
		ids = append(ids, s[0].ID)
	}
	return ids
}

func TestShardsPartitionASampleThatOnlyTheSeedChooses(t *testing.T) {
	var mutants []mutant
	for i := range 40 {
		mutants = append(mutants, named(fmt.Sprint("a", i), fmt.Sprint("a-", i), fmt.Sprint("b", i))...)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for seed := range uint64(20) {
		size, shards := 2*(5+random.IntN(20)), 1+random.IntN(7)
		want := firsts(sample(mutants, seed, size))
		random.Shuffle(len(mutants), func(i, j int) { mutants[i], mutants[j] = mutants[j], mutants[i] })
		slots := sample(mutants, seed, size)
		if len(want) != size || !slices.Equal(firsts(slots), want) || slices.Equal(firsts(sample(mutants, seed+1, size)), want) {
			t.Fatalf("seed %d: got %v and %v", seed, want, firsts(slots))
		}
		if n := strings.Count(strings.Join(want, ""), "b"); n != size/2 {
			t.Errorf("seed %d: b has %d of %d", seed, n, size)
		}
		seen := map[string]int{}
		for i := range shards {
			for _, m := range slices.Concat(shard(slots, i+1, shards)...) {
				seen[m.ID]++
			}
		}
		for _, m := range mutants {
			if seen[m.ID] != 1 {
				t.Fatalf("seed %d: %s is in %d slots", seed, m.ID, seen[m.ID])
			}
		}
	}
	if n := len(sample(mutants, 1, 0)); n != len(mutants) {
		t.Errorf("a sample of all has %d", n)
	}
}

// scripted is a sweep whose runs exit as a map from "ID SUITE" says, or else with 0. -1 does not compile.
func scripted(l ledger, codes map[string]int, ran *[]string) *sweep {
	return &sweep{ledger: l, suites: []string{"pr", "all"}, progress: io.Discard, try: func(m mutant, suite string) (r result, err error) {
		key := strings.Fields(m.ID)[0] + " " + suite
		*ran = append(*ran, key)
		if r = (result{mutant: m, Suite: suite, Verdict: uncompiled}); codes[key] >= 0 {
			r.Verdict, r.Evidence, err = read(codes[key], []byte("PASS  x\nFAIL  y  y.yaml:3\n  web should\n"))
		}
		return r, err
	}}
}

func TestASweepReplacesEscalatesAndResumes(t *testing.T) {
	slots := []slot{named("a1", "a2", "a3"), named("a4"), named("a5"), named("a6"), named("a7")}
	codes := map[string]int{"a1 pr": -1, "a2 pr": 1, "a4 all": 1, "a7 pr": 3}
	l := ledger{dir: t.TempDir(), simctl: []byte("one")}
	expect := func(l ledger, wantRuns string, wantWhole bool, wantText ...string) {
		t.Helper()
		var ran []string
		results, err := scripted(l, codes, &ran).run(slots)
		text, whole := score(results, 9, parseEquivalent("# a5 no\n\na6  it is dead code\n"))
		if got := strings.Join(ran, ", "); err != nil || got != wantRuns || whole != wantWhole {
			t.Errorf("ran %s, whole %t, error %v", got, whole, err)
		}
		for _, want := range wantText {
			if !strings.Contains(text, want) {
				t.Errorf("no %q in\n%s", want, text)
			}
		}
	}
	const fresh = "unmutated pr, a1 pr, a2 pr, a4 pr, unmutated all, a4 all, a5 pr, a5 all, a6 pr, a6 all, a7 pr"
	expect(l, fresh, false, "| a | 1 | 1 | 1 | 1 | 1 |", "no score yet", "`a7` has no verdict")
	codes["a7 pr"] = 1
	expect(l, "a7 pr", true, "5 of 9 mutants", "2 of the 4", "(50%)", "`a5` survived `all`\n\n```diff\n- a5\n```", "equivalent: it is dead code")
	expect(l, "", true, "(50%)")
	if r, _ := l.get(slots[0][1], "pr"); r.Evidence != "FAIL y y.yaml:3 web should" {
		t.Errorf("the evidence is %q", r.Evidence)
	}
	expect(ledger{dir: l.dir, simctl: []byte("another")}, fresh, true)
	slots[4][0].Diff = "- corrected\n"
	expect(l, "a7 pr", true)
}

func TestNothingCountsUnlessTheControlPasses(t *testing.T) {
	for _, code := range []int{1, 2, 3} {
		var ran []string
		_, err := scripted(ledger{dir: t.TempDir()}, map[string]int{"unmutated pr": code, "a1 pr": 1}, &ran).run([]slot{named("a1")})
		if err == nil || len(ran) != 1 || errors.Is(err, errNoVerdict) != (code != 1) {
			t.Errorf("exit code %d: ran %v, error %v", code, ran, err)
		}
	}
}

func TestARunEndsAtItsFirstFailure(t *testing.T) {
	for script, want := range map[string]verdict{
		`printf 'PASS  x\nFAIL  y\n  about\n  why\n\n  more\n'; exec sleep 60`: caught,
		`echo '  FAIL is in a message'`:                                        survived,
		`echo 'ERROR y'; exit 3`:                                               "",
	} {
		start := time.Now()
		v, evidence, err := untilFailure(t.Context(), "sh", "-c", script)
		if v != want || errors.Is(err, errNoVerdict) != (want == "") || (evidence == "FAIL y about why") != (want == caught) || time.Since(start) > 30*time.Second {
			t.Errorf("%s: %q, %q, %v, after %s", script, v, evidence, err, time.Since(start))
		}
	}
}
