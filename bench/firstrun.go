package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
)

var builtLine = regexp.MustCompile(`built \S+ in (\d+)s`)

// firstRun runs a scenario from empty caches, and then again without each pin
// in turn, so that both sides build the same programs. It leaves Go's module
// cache as it is, to measure builds and not the network.
func (b *bench) firstRun(ctx context.Context) ([]figure, error) {
	cache := filepath.Join(b.dir, "first")
	defer func() { _ = os.RemoveAll(cache) }()
	together, err := b.buildSeconds(ctx, cache)
	if err != nil {
		return nil, err
	}
	pins, _ := filepath.Glob(filepath.Join(cache, "components", "*"))
	alone := 0.0
	for _, pin := range pins {
		if err := os.RemoveAll(pin); err != nil {
			return nil, err
		}
		seconds, err := b.buildSeconds(ctx, cache)
		if err != nil {
			return nil, err
		}
		alone += seconds
	}
	return []figure{{"The builds of a first run", "Building each of its pins alone", "s", together, alone, 0}}, nil
}

// buildSeconds runs zone-lifecycle with an empty Go build cache, and adds up the builds that it reports.
func (b *bench) buildSeconds(ctx context.Context, cache string) (total float64, err error) {
	cmd := command(ctx, b.simctl, "run", "scenario", "zone-lifecycle")
	cmd.Env = append(cmd.Env, "KUBEBUILDER_ASSETS=", "SIMCTL_CACHE="+cache)
	if !b.warm {
		goCache := filepath.Join(b.dir, "go")
		defer func() { _ = os.RemoveAll(goCache) }()
		cmd.Env = append(cmd.Env, "GOCACHE="+goCache)
	}
	text, err := output(cmd)
	if err != nil {
		return 0, err
	}
	builds := builtLine.FindAllStringSubmatch(text, -1)
	if builds == nil {
		return 0, fmt.Errorf("the run reported no build:\n%s", text)
	}
	for _, build := range builds {
		fmt.Fprintln(os.Stderr, " ", build[0])
		seconds, _ := strconv.ParseFloat(build[1], 64)
		total += seconds
	}
	return total, nil
}
