// Command mutants measures the suites. It seeds small faults, or reverses real fixes, one at a time, in scratch copies of
// the pinned providers and of Cluster API, and prints which are caught, as Markdown. docs/gate.md has the method.
package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"

	"github.com/gofrs/flock"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "mutants:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	var (
		simctl  = flag.String("simctl", "bin/simctl", "the `program` whose suites are measured")
		results = flag.String("results", "artifacts/mutants", "the `folder` of results, from which a sweep resumes")
		seed    = flag.Uint64("seed", 1, "chooses the sample")
		size    = flag.Uint("sample", 60, "how many mutants, or 0 for all")
		part    = flag.String("shard", "1/1", "run part `I/N` of the sample")
		only    = flag.String("only", "", "draw only from the mutants whose IDs match this `regexp`, such as ^capx/ or :unwatch$")
		all     = flag.Bool("all", false, "run the suite all on what survives pr")
		report  = flag.Bool("report", false, "run nothing, and print what the results hold")
		history = flag.Bool("history", false, "run every reversal of a fix that a component has really had, in place of a sample")
		cover   = flag.String("coverage", "", "run nothing, and print how much of targets.go the profiles in this `folder` reach")
	)
	flag.Parse()
	var i, n int
	if _, err := fmt.Sscanf(*part, "%d/%d\n", &i, &n); err != nil || i < 1 || i > n {
		return fmt.Errorf("-shard %s: write I/N, with I from 1 to N", *part)
	}
	if flag.NArg() > 0 {
		return fmt.Errorf("%s is not a flag", flag.Arg(0))
	}
	pattern, err := regexp.Compile(*only)
	if err != nil {
		return fmt.Errorf("-only: %w", err)
	}
	sources, err := fetchAll(ctx)
	if err != nil {
		return err
	}
	if *cover != "" {
		text, err := coverage(components, sources, *cover)
		fmt.Print(text)
		return err
	}
	program, err := os.ReadFile(*simctl)
	if err != nil {
		return err
	}
	list := generateAll
	if *history {
		list = reverseAll
	}
	mutants, err := list(sources)
	if err != nil {
		return err
	}
	total := len(mutants)
	if mutants = slices.DeleteFunc(mutants, func(m mutant) bool { return !pattern.MatchString(m.ID) }); len(mutants) == 0 {
		return fmt.Errorf("-only %s matches no mutant", *only)
	}

	digest := sha256.Sum256(program)
	s := &sweep{ledger: ledger{dir: *results, simctl: digest[:]}, suites: []string{"pr"}, progress: os.Stderr}
	if *all {
		s.suites = append(s.suites, "all")
	}
	if !*report {
		dir, release, err := holdScratch()
		if err != nil {
			return err
		}
		defer release()
		b := &bench{simctl: *simctl, dir: dir, sources: sources, copied: map[string]bool{}}
		s.try = func(m mutant, suite string) (result, error) { return b.try(ctx, m, suite) }
	}
	slots := sample(mutants, *seed, int(*size))
	if *history {
		slots = each(mutants)
	}
	slots = shard(slots, i, n)
	outcome, err := s.run(slots)
	if err != nil {
		return err
	}
	if *history {
		text, err := scoreHistory(slots, outcome, total)
		fmt.Print(text)
		return err
	}
	text, whole := score(outcome, total, parseEquivalent(equivalentText))
	fmt.Print(text)
	if !whole {
		return errors.New("some mutants have no verdict; run them again")
	}
	return nil
}

func generateAll(sources map[string]source) (all []mutant, err error) {
	for _, c := range components {
		for _, f := range c.files {
			text, err := sources[c.name].read(f.path)
			if err != nil {
				return nil, err
			}
			mutants, err := generate(c.name, f, text)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", c.name, err)
			}
			all = append(all, mutants...)
		}
	}
	return all, nil
}

// holdScratch returns the folder of the copies, which two sweeps cannot share.
func holdScratch() (dir string, release func(), err error) {
	if dir, err = os.UserCacheDir(); err != nil {
		return "", nil, err
	}
	dir = filepath.Join(dir, "simctl-mutants")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", nil, err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if held, err := lock.TryLock(); !held {
		return "", nil, errors.Join(fmt.Errorf("another sweep is using %s", dir), err)
	}
	return dir, func() { _ = lock.Close() }, nil
}
