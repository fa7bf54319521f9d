package main

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
)

// checkOut makes a repository of the pinned CAPV, with the pin's dependencies, and changes a line that every reconcile of a cluster runs.
const checkOut = `cp -R "$1/." "$2"; chmod -R u+w "$2"; cp fixtures/pins/capv.mod "$2/go.mod"; cp fixtures/pins/capv.sum "$2/go.sum"; cd "$2"
go mod edit -module="$3" -droprequire="$3"
git init -q; git add -A; git -c user.name=bench -c user.email=bench@example.invalid -c commit.gpgSign=false commit -qm base
sed -i.bak 's/^func (r \*clusterReconciler) Reconcile(.*{$/& _ = req;/' controllers/vspherecluster_reconciler.go
test -n "$(git diff)"`

func (b *bench) base(ctx context.Context) ([]figure, error) {
	const module = "sigs.k8s.io/cluster-api-provider-vsphere"
	checkout := filepath.Join(b.dir, "checkout")
	run := func(flags ...string) trial {
		return func() (float64, error) {
			return timed(command(ctx, b.simctl, append([]string{"run", "suite", "pr", "--label-filter=capv", "--provider=capv=" + checkout}, flags...)...))
		}
	}
	if b.round == 0 {
		var source struct{ Dir string }
		out, err := command(ctx, "go", "mod", "download", "-json", module+"@v1.16.1").Output()
		if err != nil {
			return nil, err
		}
		if err := errors.Join(json.Unmarshal(out, &source), os.Mkdir(checkout, 0o700)); err != nil {
			return nil, err
		}
		if _, err := output(command(ctx, "sh", "-ec", checkOut, "sh", source.Dir, checkout, module)); err != nil {
			return nil, err
		}
		// These pay for both builds, and for the base.
		if _, err := b.sideBySide(run("--base=HEAD"), run("--only=zone-lifecycle")); err != nil {
			return nil, err
		}
	}
	seconds, err := b.sideBySide(run("--base=HEAD"), run())
	if err != nil {
		return nil, err
	}
	return []figure{{"CAPV's `pr` scenarios with a cached `--base`", "without", "s", seconds[0], seconds[1], 1.3}}, nil
}
