package base

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/capi-sim/simctl/harness/internal/result"
)

type repository struct {
	*testing.T
	dir string
}

func (r repository) git(args ...string) string {
	r.Helper()
	out, err := git(r.Context(), r.dir, nil, append([]string{"-c", "user.name=t", "-c", "user.email=t@example.invalid"}, args...)...)
	if err != nil {
		r.Fatal(err)
	}
	return out
}

func (r repository) write(files ...string) {
	r.Helper()
	for file := range slices.Chunk(files, 2) {
		path := filepath.Join(r.dir, file[0])
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil || os.WriteFile(path, []byte(file[1]), 0o600) != nil {
			r.Fatal(path, err)
		}
	}
}

func (r repository) commit(files ...string) string {
	r.write(files...)
	r.git("add", "-A")
	r.git("commit", "-m", "c")
	return r.git("rev-parse", "HEAD")
}

// fingerprint covers .git too.
func (r repository) fingerprint() string {
	hash := sha256.New()
	_ = filepath.Walk(r.dir, func(path string, info fs.FileInfo, _ error) error {
		_, err := fmt.Fprintln(hash, path, info.Size(), info.ModTime())
		return err
	})
	return fmt.Sprintf("%x", hash.Sum(nil))
}

func newRepository(t *testing.T) repository {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	r := repository{t, t.TempDir()}
	r.git("init", "-b", "main")
	r.git("config", "core.splitIndex", "true")
	return r
}

func TestACommitIsComparedWithoutAWriteToTheRepository(t *testing.T) {
	r := newRepository(t)
	first := r.commit("sub/go.mod", "module m\n", "sub/a.go", "a\nb\nc\nd\n", "sub/same.go", "x\n", "sub/role.yaml", "1", ".gitattributes", "same.go export-ignore\n", ".gitignore", "ignored.go\n")
	second := r.commit("sub/a.go", "a\nB\nc\nd\n", "sub/new.yaml", "")
	r.write("sub/staged.go", "s\n", "sub/role.yaml", "2")
	r.git("add", "sub/staged.go")
	r.write("sub/a.go", "\ta\r\nB\nc\n", "sub/un tracked.go", "u\n", "sub/ignored.go", "i\n", "sub/artifacts/report.json", "{}", "sub/same.go", "x\n")
	before, checkout, work := r.fingerprint(), filepath.Join(r.dir, "sub"), t.TempDir()
	for _, c := range [][3]string{
		{"HEAD^", first, "map[a.go:{[2] [3]} new.yaml:{[] []} role.yaml:{[] []} staged.go:{[1] []} un tracked.go:{[1] []}]"},
		{"main", second, "map[a.go:{[] [3]} role.yaml:{[] []} staged.go:{[1] []} un tracked.go:{[1] []}]"},
	} {
		b, err := Find(t.Context(), checkout, c[0])
		if err != nil || b.Commit != c[1] || b.Diverged {
			t.Fatalf("got %+v, %v", b, err)
		}
		dir, err := b.Unpack(t.Context(), work)
		if err != nil {
			t.Fatal(err)
		}
		if d, err := Diff(t.Context(), checkout, dir); err != nil || fmt.Sprint(d.Changes) != c[2] {
			t.Errorf("against %s: got %v, %v", c[0], d.Changes, err)
		}
	}
	if r.fingerprint() != before {
		t.Error("the repository was written to")
	}
}

func TestWhatNamesABase(t *testing.T) {
	r := newRepository(t)
	r.commit("README", "")
	fork := r.commit("go.mod", "module m\n", "main/go.mod", "module n\n")
	tip := r.commit("later", "")
	r.git("checkout", "-b", "topic", fork)
	t.Chdir(r.dir)
	for given, want := range map[string]string{"main": tip + " true", "main...": fork + " false", "./main": " false"} {
		if b, err := Find(t.Context(), r.dir, given); err != nil || fmt.Sprint(b.Commit, " ", b.Diverged) != want {
			t.Errorf("%s: got %+v, %v", given, b, err)
		}
	}
	for given, want := range map[string]string{"mian": "neither a commit", "--all": "neither a commit", "HEAD^": "has no go.mod", "HEAD:go.mod": "neither a commit"} {
		if _, err := Find(t.Context(), r.dir, given); !strings.Contains(fmt.Sprint(err), want) || result.BlameOf(err) != result.BlameInput {
			t.Errorf("%s: got %v", given, err)
		}
	}
	identity := func() string {
		b, _ := Find(t.Context(), r.dir, "./main")
		id, _ := b.Identity(t.Context())
		return id
	}
	before := identity()
	if r.write("main/new.yaml", ""); before == "" || identity() == before {
		t.Error("a folder that has changed is taken for the same base")
	}
}

func TestPropertyTheLinesThatAreNotListedAreTheBases(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	for range 200 {
		var was, is []string
		for range random.IntN(300) {
			line := fmt.Sprint(random.IntN(40), "\n")
			if random.IntN(20) > 0 {
				was = append(was, line)
			}
			if random.IntN(20) > 0 {
				is = append(is, line)
			}
		}
		change, rest := diffLines(strings.Join(was, ""), strings.Join(is, "")), was
		for i, line := range is {
			if slices.Contains(change.Lines, i+1) {
				continue
			}
			at := slices.Index(rest, line)
			if at < 0 {
				t.Fatalf("line %d of %q is not listed, and not in %q", i+1, is, was)
			}
			rest = rest[at+1:]
		}
		if (change.Lines == nil && change.Gaps == nil) != slices.Equal(was, is) {
			t.Fatalf("%q and %q give %v", was, is, change)
		}
	}
}
