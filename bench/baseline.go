package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
)

// shell runs a script, with arguments, in a folder.
func shell(ctx context.Context, dir, script string, args ...string) error {
	cmd := command(ctx, "bash", append([]string{"-euo", "pipefail", "-c", script, "bench"}, args...)...)
	cmd.Dir = dir
	_, err := output(cmd)
	return err
}

// checkOutBaseline writes the baseline's files to a new folder.
func (b *bench) checkOutBaseline(ctx context.Context, dir string) error {
	if err := shell(ctx, "", `mkdir "$2" && git archive --end-of-options "$1" | tar -xf - -C "$2"`, b.commit, dir); err != nil {
		return fmt.Errorf("checking out %s, which a shallow clone may lack: %w", b.commit, err)
	}
	return nil
}

// checkOutWork copies the working tree to a new folder, as a clone of it would be.
func checkOutWork(ctx context.Context, dir string) error {
	return shell(ctx, "", `mkdir "$1" && git ls-files -z --cached --others --exclude-standard |
		while IFS= read -rd '' file; do if [ -e "$file" ]; then printf '%s\0' "$file"; fi; done |
		tar -cf - --null -T - | tar -xf - -C "$1"`, dir)
}

func (b *bench) baselineDir() string { return filepath.Join(b.dir, "baseline") }

// baseline returns the baseline's simctl, which it builds once.
func (b *bench) baseline(ctx context.Context) (string, error) {
	if b.released != "" {
		return b.released, nil
	}
	dir := b.baselineDir()
	_ = os.RemoveAll(dir)
	if err := b.checkOutBaseline(ctx, dir); err != nil {
		return "", err
	}
	if err := shell(ctx, dir, `go build -ldflags='-s -w' -o bin/simctl ./cmd/simctl`); err != nil {
		return "", err
	}
	b.released = filepath.Join(dir, "bin", "simctl")
	return b.released, nil
}
