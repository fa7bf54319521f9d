// Command bench measures simctl and its baselines side by side, and prints their
// ratios against the targets as a Markdown table. Run it from the repository's root.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// bench holds the settings, and what the rows share.
type bench struct {
	simctl string
	copies int
	fleet  int
	filter string
	warm   bool
	// commit is the baseline of the rows that compare versions, and released its binary once that is built.
	commit, released string

	// dir holds temporary files.
	dir   string
	round int
}

type row struct {
	name string
	// optIn rows run only when named.
	optIn bool
	// measure makes one round.
	measure func(*bench, context.Context) ([]figure, error)
}

var rows = []row{
	{name: "start", measure: (*bench).start},
	{name: "reuse", measure: (*bench).reuse},
	{name: "kuttl", measure: (*bench).kuttl},
	{name: "suite", measure: (*bench).suite},
	{name: "fleet", measure: (*bench).tenfold},
	{name: "growth", measure: (*bench).growth},
	{name: "export", measure: (*bench).export},
	{name: "gate", measure: (*bench).gate},
	{name: "family", measure: (*bench).family},
	{name: "archive", measure: (*bench).archive},
	{name: "first-run", measure: (*bench).firstRun, optIn: true},
	{name: "scale", measure: (*bench).scale, optIn: true},
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	var all, usual []string
	for _, r := range rows {
		if all = append(all, r.name); !r.optIn {
			usual = append(usual, r.name)
		}
	}
	b := &bench{}
	flag.StringVar(&b.simctl, "simctl", "bin/simctl", "the binary to measure")
	flag.IntVar(&b.copies, "copies", 24, "how many scenarios the kuttl row runs")
	flag.IntVar(&b.fleet, "clusters", 20, "the smaller fleet of the fleet row, which has ten times this too; the scale row has ten and fifty times")
	flag.StringVar(&b.filter, "label-filter", "", "narrows the suite and gate rows")
	flag.StringVar(&b.commit, "baseline", "4a1a734", "the commit that the gate, family, archive, first-run and scale rows compare with")
	flag.BoolVar(&b.warm, "warm", false, "keep Go's build cache in the first-run row, to try the row without measuring it")
	names := flag.String("rows", strings.Join(usual, ","), "which rows to measure, of "+strings.Join(all, ","))
	rounds := flag.Int("rounds", 3, "how many times to measure each row")
	client := flag.String("client", "", "be the reuse row's baseline, against this kubeconfig")
	flag.Parse()
	if *client != "" {
		return minimalClient(ctx, *client)
	}
	if flag.NArg() > 0 || min(*rounds, b.copies, b.fleet) < 1 {
		return errors.New("it takes only flags, and each count must be at least 1; see -h")
	}
	var chosen []row
	for name := range strings.SplitSeq(*names, ",") {
		i := slices.Index(all, name)
		if i < 0 {
			return fmt.Errorf("there is no row %q; use some of %s", name, strings.Join(all, ","))
		}
		chosen = append(chosen, rows[i])
	}

	var err error
	if b.simctl, err = filepath.Abs(b.simctl); err != nil {
		return err
	}
	if b.dir, err = os.MkdirTemp("", "bench-"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(b.dir) }()
	var results table
	err = b.measure(ctx, chosen, *rounds, &results)
	fmt.Print(results.markdown())
	return err
}

// measure goes on to the next row after an error, so that a long run is not lost to one of them.
func (b *bench) measure(ctx context.Context, chosen []row, rounds int, results *table) error {
	var errs []error
	for _, r := range chosen {
		for b.round = 0; b.round < rounds && ctx.Err() == nil; b.round++ {
			fmt.Fprintf(os.Stderr, "%s: round %d of %d\n", r.name, b.round+1, rounds)
			figures, err := r.measure(b, ctx)
			if err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", r.name, err))
				break
			}
			results.add(figures)
		}
	}
	return errors.Join(append(errs, ctx.Err())...)
}

// A trial measures one side of a comparison.
type trial func() (float64, error)

// sideBySide returns the trials' results in their order. Each round starts with
// another of them, so that none always has the warmer machine.
func (b *bench) sideBySide(trials ...trial) ([]float64, error) {
	results := make([]float64, len(trials))
	for n := range trials {
		i := (n + b.round) % len(trials)
		var err error
		if results[i], err = trials[i](); err != nil {
			return nil, err
		}
	}
	return results, nil
}

// warmSideBySide is sideBySide, but the first round runs every trial once before, to pay for builds and saved state.
func (b *bench) warmSideBySide(trials ...trial) ([]float64, error) {
	if b.round == 0 {
		if _, err := b.sideBySide(trials...); err != nil {
			return nil, err
		}
	}
	return b.sideBySide(trials...)
}
