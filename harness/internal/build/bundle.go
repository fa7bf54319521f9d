package build

import (
	"context"
	"crypto/rand"
	"debug/buildinfo"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"strings"
	"syscall"

	"golang.org/x/mod/module"
)

// A bundle is a folder of built components that is shipped beside simctl. It is only read. Its entries have the
// names that they would have in a cache, so one that was made from other pins is not mistaken for these.
const bundleName = "simctl-components"

// FindBundle returns the bundle beside this executable, or "".
func FindBundle() string {
	executable, err := os.Executable()
	if err != nil {
		return ""
	}
	return bundleBeside(executable)
}

// bundleBeside takes only a folder with the executable's owner, since the two may lie in one that anyone can write to.
func bundleBeside(executable string) string {
	executable, _ = filepath.EvalSymlinks(executable)
	dir := filepath.Join(filepath.Dir(executable), bundleName)
	var own, bundle syscall.Stat_t
	if syscall.Stat(executable, &own) != nil || syscall.Stat(dir, &bundle) != nil || own.Uid != bundle.Uid {
		return ""
	}
	return dir
}

// bundled returns the bundle's copy of an entry of the cache, if it has one, and otherwise the entry's own path.
func (c *Cache) bundled(path string) string {
	name, _ := filepath.Rel(c.Dir, path)
	if shipped := filepath.Join(c.Bundle, name); c.Bundle != "" && exists(shipped) {
		return c.use(path, shipped)
	}
	return c.use(path, path)
}

// use notes, for Export, which copy of an entry is used, and returns it.
func (c *Cache) use(entry, path string) string {
	name, _ := filepath.Rel(c.Dir, entry)
	c.used.Store(name, path)
	return path
}

// Export writes a bundle of the programs, configs and modules that have been asked for, and of the licences of what
// is linked into them and into this executable. dir must not exist, and does so only once it is whole.
func (c *Cache) Export(ctx context.Context, dir string) error {
	scratch := dir + ".partial-" + rand.Text()
	if err := os.Mkdir(scratch, 0o755); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	self, err := os.Executable()
	if err != nil {
		return err
	}
	programs := []string{self}
	for name, path := range c.used.Range {
		from := path.(string)
		if err := copyTree(from, filepath.Join(scratch, name.(string))); err != nil {
			return err
		}
		if info, err := os.Stat(from); err == nil && info.Mode().IsRegular() && info.Mode()&0o100 != 0 {
			programs = append(programs, from)
		}
	}
	if err := c.copyLicences(ctx, programs, filepath.Join(scratch, "licenses")); err != nil {
		return err
	}
	return os.Rename(scratch, dir)
}

var licenceFile = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice|patents)`)

func (c *Cache) copyLicences(ctx context.Context, programs []string, to string) error {
	settings, err := c.goCommand(ctx, c.Group.Dir, nil, "env", "GOROOT", "GOMODCACHE")
	if err != nil {
		return err
	}
	root, modules, _ := strings.Cut(strings.TrimSpace(string(settings)), "\n")
	dirs := map[string]string{"go": root}
	for _, program := range programs {
		info, err := buildinfo.ReadFile(program)
		if err != nil {
			return fmt.Errorf("listing the modules in %s: %w", program, err)
		}
		linked := info.Deps
		if info.Main.Sum != "" {
			linked = append(linked, &info.Main)
		}
		for _, m := range linked {
			if m.Replace != nil {
				m = m.Replace
			}
			if dirs[m.Path+"@"+m.Version], err = c.linkedModule(ctx, modules, m); err != nil {
				return err
			}
		}
	}
	for name, dir := range dirs {
		files, _ := os.ReadDir(dir)
		for _, file := range files {
			if licenceFile.MatchString(file.Name()) && filepath.Ext(file.Name()) != ".go" {
				err = errors.Join(err, copyTree(filepath.Join(dir, file.Name()), filepath.Join(to, name, file.Name())))
			}
		}
	}
	return err
}

// linkedModule returns a module's folder, or "" for one that was part of another's. It asks go only if Go's cache has lost it.
func (c *Cache) linkedModule(ctx context.Context, modules string, m *debug.Module) (string, error) {
	if m.Sum == "" {
		return "", nil
	}
	path, _ := module.EscapePath(m.Path)
	version, _ := module.EscapeVersion(m.Version)
	if dir := filepath.Join(modules, path+"@"+version); exists(dir) {
		return dir, nil
	}
	return c.fetchModule(ctx, m.Path, m.Version, m.Sum)
}

// copyTree copies a file or a folder, for anyone to read whom the umask allows.
func copyTree(from, to string) error {
	return filepath.Walk(from, func(path string, info fs.FileInfo, err error) error {
		if err != nil || info.IsDir() {
			return err
		}
		target, mode := filepath.Join(to, strings.TrimPrefix(path, from)), fs.FileMode(0o644)
		if info.Mode()&0o100 != 0 {
			mode = 0o755
		}
		if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
			return err
		}
		return copyFile(path, target, mode)
	})
}
