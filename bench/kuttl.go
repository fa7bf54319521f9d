package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
)

// kuttl has a pin of its own, so that simctl's go.mod does not depend on it.
var (
	//go:embed kuttl.mod
	kuttlMod string
	//go:embed kuttl.sum
	kuttlSum string
)

func (b *bench) kuttl(ctx context.Context) ([]figure, error) {
	dir := filepath.Join(b.dir, "kuttl")
	if b.round == 0 {
		if err := b.prepareKuttl(ctx, dir); err != nil {
			return nil, err
		}
	}
	file, err := b.zoneScenarios(b.copies)
	if err != nil {
		return nil, err
	}
	e, err := b.up(ctx)
	if err != nil {
		return nil, err
	}
	defer e.down(ctx)
	// Like simctl, kuttl is not made to wait for clean-up.
	kuttl := func(flags ...string) trial {
		cmd := command(ctx, filepath.Join(dir, "kubectl-kuttl"), append([]string{"test", "tests", "--skip-delete", "--timeout=120", "--suppress-log=events"}, flags...)...)
		cmd.Dir, cmd.Env = dir, append(cmd.Env, "KUBECONFIG="+e.kubeconfig)
		return e.trial(ctx, cmd)
	}
	seconds, err := b.sideBySide(
		e.trial(ctx, e.simctl(ctx, "run", file, "--reuse")),
		kuttl(), kuttl(fmt.Sprint("--parallel=", (b.copies+1)/2)), kuttl(fmt.Sprint("--parallel=", b.copies)))
	if err != nil {
		return nil, err
	}
	work := fmt.Sprintf("%d zone scenarios under `--reuse`", b.copies)
	return []figure{
		{work, "kuttl at its best `--parallel`", "s", seconds[0], min(seconds[1], seconds[2], seconds[3]), 1},
		{work, "kuttl at its default", "s", seconds[0], seconds[1], 0.5},
	}, nil
}

// prepareKuttl builds kuttl, and writes the copies of the zone scenario as its tests.
func (b *bench) prepareKuttl(ctx context.Context, dir string) error {
	files := map[string]string{"go.mod": kuttlMod, "go.sum": kuttlSum}
	for i := range b.copies {
		for n, s := range stages {
			step := strings.Join(s.create, "---\n")
			if s.deleteZone != "" {
				step = fmt.Sprintf("apiVersion: kuttl.dev/v1beta1\nkind: TestStep\ndelete: [{apiVersion: %s, kind: Zone, name: %s}]\n", zones.GroupVersion(), s.deleteZone)
			}
			status := "status: {failureDomains: [{name: " + strings.Join(s.want, "}, {name: ") + "}]}\n"
			prefix := fmt.Sprintf("tests/zones-%d/%02d-", i, n)
			files[prefix+"change.yaml"], files[prefix+"assert.yaml"] = step, infrastructureType+status+"---\n"+clusterType+status
		}
	}
	var errs []error
	for name, content := range files {
		_, err := b.write(filepath.Join("kuttl", name), content)
		errs = append(errs, err)
	}
	_, err := output(command(ctx, "go", "-C", dir, "build", "-ldflags=-s -w", "github.com/kudobuilder/kuttl/cmd/kubectl-kuttl"))
	return errors.Join(append(errs, err)...)
}
