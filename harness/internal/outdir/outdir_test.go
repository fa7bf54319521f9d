package outdir

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, d Dir, name, text string) string {
	t.Helper()
	path, err := d.Write(name, []byte(text))
	must(t, err)
	return strings.TrimPrefix(path, d.root+"/")
}

// tree maps everything below a folder to its content, or to its type.
func tree(t *testing.T, root string) map[string]string {
	t.Helper()
	all := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		all[name] = entry.Type().String()
		if entry.Type().IsRegular() {
			data, _ := os.ReadFile(filepath.Join(root, name))
			all[name] = string(data)
		}
		return err
	}))
	return all
}

func TestWhatIsInTheWayStays(t *testing.T) {
	outside := t.TempDir()
	must(t, os.WriteFile(outside+"/file", []byte("mine"), 0o600))
	for what, create := range map[string]func(path string) error{
		"a file":             func(path string) error { return os.WriteFile(path, []byte("mine"), 0o600) },
		"the same content":   func(path string) error { return os.WriteFile(path, []byte("ours"), 0o600) },
		"an empty folder":    func(path string) error { return os.Mkdir(path, 0o700) },
		"a link to a file":   func(path string) error { return os.Symlink(outside+"/file", path) },
		"a link to a folder": func(path string) error { return os.Symlink(outside, path) },
		"a broken link":      func(path string) error { return os.Symlink(outside+"/none", path) },
		"a pipe":             func(path string) error { return syscall.Mkfifo(path, 0o600) },
	} {
		d := Reports(t.TempDir())
		must(t, errors.Join(create(d.path("junit.xml")), create(d.path("zones"))))
		before := tree(t, d.root)
		for range 2 {
			if got := write(t, d, "junit.xml", "ours"); got != "junit.simctl.xml" || d.Find("junit.xml") != d.path(got) {
				t.Errorf("beside %s, wrote %s and found %s", what, got, d.Find("junit.xml"))
			}
			write(t, d, "zones/file", "ours")
		}
		must(t, d.Clear())
		if after := tree(t, d.root); !maps.Equal(before, after) {
			t.Errorf("beside %s, %q became %q", what, before, after)
		}
	}
	if left := tree(t, outside); len(left) != 2 || left["file"] != "mine" {
		t.Errorf("outside the folder: %q", left)
	}
}

func TestPropertyTheUsersFilesSurviveAnyUse(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	names := []string{"a.xml", "a.simctl.xml", "b", "c d\n/a.xml", "c d\n/e/f.log"}
	for range 40 {
		root, users := t.TempDir(), map[string]string{}
		kinds := []Dir{Reports(root), Findings(root)}
		for step := range 25 {
			d, name, text := kinds[random.IntN(2)], names[random.IntN(len(names))], fmt.Sprint(step)
			switch random.IntN(6) {
			case 0:
				must(t, errors.Join(os.MkdirAll(filepath.Dir(d.path(name)), 0o700), os.WriteFile(d.path(name), []byte(text), 0o600)))
				users[name] = text
			case 1:
				must(t, d.Clear())
			case 2:
				must(t, d.Remove(name))
			default:
				if got := write(t, d, name, text); tree(t, root)[got] != text {
					t.Fatalf("%q does not hold what was written", got)
				}
			}
		}
		must(t, errors.Join(kinds[0].Clear(), kinds[1].Clear()))
		left := tree(t, root)
		maps.DeleteFunc(left, func(_, content string) bool { return content == fs.ModeDir.String() })
		if !maps.Equal(left, users) {
			t.Fatalf("the user wrote %q, and is left with %q", users, left)
		}
	}
}

func TestClearingOneKindLeavesTheOthers(t *testing.T) {
	root := t.TempDir()
	write(t, Findings(root), "found.yaml", "x")
	write(t, Reports(root), "a/b/c.log", "x")
	must(t, Reports(root).Clear())
	must(t, Reports(root).Remove("found.yaml"))
	if left := tree(t, root); len(left) != 3 || left["found.yaml"] != "x" {
		t.Errorf("left %q", left)
	}
}

func TestAListCannotReachOutOfItsFolder(t *testing.T) {
	d := Reports(filepath.Join(t.TempDir(), "out"))
	mine := d.path("../mine")
	must(t, errors.Join(os.Mkdir(d.root, 0o700), os.WriteFile(mine, nil, 0o600), os.Symlink("..", d.path("up"))))
	digest := fmt.Sprintf("%x", sha256.Sum256(nil))
	must(t, errors.Join(d.note("../mine", digest), d.note("up/mine", digest), d.Clear()))
	if _, err := os.Stat(mine); err != nil {
		t.Error(err)
	}
}

func TestACopyWithoutItsListIsStillRead(t *testing.T) {
	d := Reports(t.TempDir())
	must(t, os.WriteFile(d.path("report.json"), nil, 0o600))
	name := write(t, d, "report.json", "ours")
	must(t, os.Remove(d.path(d.list)))
	if got := d.Find("report.json"); got != d.path(name) {
		t.Errorf("found %s", got)
	}
}

func TestTheUmaskIsHonoured(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o077))
	d := Reports(filepath.Join(t.TempDir(), "out"))
	write(t, d, "a/b", "")
	for name := range tree(t, d.root) {
		if info, err := os.Stat(d.path(name)); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s: %v, %v", name, info.Mode(), err)
		}
	}
}
