// Package base finds the code that a checkout is compared with, and the lines in which the two differ. It never writes to a repository.
package base

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/result"
)

// Base is a commit of a checkout's repository, or a folder.
type Base struct {
	// Commit is empty for a folder.
	Commit string
	// Diverged says that the commit has changes which the checkout's history lacks.
	Diverged bool

	// dir is the folder, or the repository's root, below which the checkout is at prefix.
	dir, prefix string
}

func git(ctx context.Context, dir string, env []string, args ...string) (string, error) {
	// These settings would write beside the repository's own index, leave files out, or run its hooks.
	cmd := exec.CommandContext(ctx, "git", append([]string{
		"--no-optional-locks", "-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false", "-c", "core.fsmonitor=false", "-c", "core.hooksPath=" + os.DevNull,
	}, args...)...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), env...), &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w", args[0], errors.Join(err, errors.New(strings.TrimSpace(stderr.String()))))
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}

// Find returns the base that a revision or a folder names. A revision takes precedence, and REF... is where the checkout forked from REF.
func Find(ctx context.Context, checkout, given string) (*Base, error) {
	b, err := find(ctx, checkout, given)
	if err != nil && ctx.Err() == nil {
		return nil, result.Blamed(result.BlameInput, fmt.Errorf("--base %s: %w", given, err))
	}
	return b, err
}

func find(ctx context.Context, checkout, given string) (*Base, error) {
	ref, fork := strings.CutSuffix(given, "...")
	root, noRepository := git(ctx, checkout, nil, "rev-parse", "--show-toplevel")
	commit, err := git(ctx, checkout, nil, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	if noRepository != nil || err != nil {
		// A shell does not expand the tilde in --base=~/src.
		if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(given, "~/") {
			given = filepath.Join(home, given[2:])
		}
		dir, err := filepath.Abs(given)
		if _, missing := os.Stat(filepath.Join(dir, "go.mod")); missing == nil {
			return &Base{dir: dir}, err
		} else if noRepository != nil {
			return nil, fmt.Errorf("it is no folder with a go.mod, and git cannot read the checkout: %w", noRepository)
		}
		return nil, errors.New("it is neither a commit of the checkout's repository nor a folder with a go.mod; a shallow clone may need more depth")
	}
	b := &Base{Commit: commit, dir: root}
	common, err := git(ctx, checkout, nil, "merge-base", commit, "HEAD")
	if b.Diverged = err == nil && common != commit && !fork; fork {
		if b.Commit = common; err != nil {
			return nil, fmt.Errorf("%s and HEAD have no commit in common; a shallow clone may need more depth", ref)
		}
	}
	if b.prefix, err = git(ctx, checkout, nil, "rev-parse", "--show-prefix"); err != nil {
		return nil, err
	}
	if _, err := git(ctx, root, nil, "cat-file", "-e", b.Commit+":"+b.prefix+"go.mod"); err != nil {
		return nil, fmt.Errorf("that commit has no %sgo.mod", b.prefix)
	}
	return b, nil
}

// Unpack returns the folder of the base's module. A commit is written below work, which the caller must have to itself.
// Go's build cache goes by a package's path, so giving the same folder each time spares compiling what two commits share.
func (b *Base) Unpack(ctx context.Context, work string) (string, error) {
	if b.Commit == "" {
		return b.dir, nil
	}
	tree, marker := filepath.Join(work, "tree"), filepath.Join(work, "commit")
	if there, _ := os.ReadFile(marker); string(there) == b.Commit {
		return filepath.Join(tree, b.prefix), nil
	}
	if err := errors.Join(os.RemoveAll(marker), os.RemoveAll(work), os.MkdirAll(tree, 0o700)); err != nil {
		return "", err
	}
	// git archive would leave out what .gitattributes says not to export, and git worktree would write to the repository.
	ownIndex := []string{"GIT_INDEX_FILE=" + filepath.Join(work, "index")}
	if _, err := git(ctx, b.dir, ownIndex, "read-tree", b.Commit); err != nil {
		return "", err
	}
	if _, err := git(ctx, b.dir, ownIndex, "checkout-index", "--all", "--prefix="+tree+"/"); err != nil {
		return "", err
	}
	return filepath.Join(tree, b.prefix), os.WriteFile(marker, []byte(b.Commit), 0o600)
}
