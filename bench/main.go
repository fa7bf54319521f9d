// Command bench measures simctl and its baselines side by side, and prints their
// ratios against the targets as a Markdown table. Run it from the repository's root.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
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

	// dir holds temporary files.
	dir   string
	round int
}

// A row makes one round of a measurement.
type row func(*bench, context.Context) ([]figure, error)

var rows = map[string]row{
	"start": (*bench).start, "reuse": (*bench).reuse, "kuttl": (*bench).kuttl, "suite": (*bench).suite,
	"fleet": (*bench).tenfold, "growth": (*bench).growth, "export": (*bench).export, "archive": (*bench).archive, "base": (*bench).base,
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
	all := strings.Join(slices.Sorted(maps.Keys(rows)), ",")
	b := &bench{}
	flag.StringVar(&b.simctl, "simctl", "bin/simctl", "the binary to measure")
	flag.IntVar(&b.copies, "copies", 24, "how many scenarios the kuttl row runs")
	flag.IntVar(&b.fleet, "clusters", 20, "the smaller fleet of the fleet row, which has ten times this too")
	flag.StringVar(&b.filter, "label-filter", "", "narrows the suite row")
	names := flag.String("rows", all, "which rows to measure")
	rounds := flag.Int("rounds", 3, "how many times to measure each row")
	client := flag.String("client", "", "be the reuse row's baseline, against this kubeconfig")
	flag.Parse()
	if *client != "" {
		return minimalClient(ctx, *client)
	}
	if flag.NArg() > 0 || min(*rounds, b.copies, b.fleet) < 1 {
		return errors.New("it takes only flags, and each count must be at least 1; see -h")
	}
	chosen := strings.Split(*names, ",")
	for _, name := range chosen {
		if rows[name] == nil {
			return fmt.Errorf("there is no row %q; use some of %s", name, all)
		}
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
func (b *bench) measure(ctx context.Context, chosen []string, rounds int, results *table) error {
	var errs []error
	for _, name := range chosen {
		for b.round = 0; b.round < rounds && ctx.Err() == nil; b.round++ {
			fmt.Fprintf(os.Stderr, "%s: round %d of %d\n", name, b.round+1, rounds)
			figures, err := rows[name](b, ctx)
			if err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", name, err))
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
