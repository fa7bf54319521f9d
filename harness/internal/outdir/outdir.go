// Package outdir writes files to a folder that the user names, and that may hold anything. It never overwrites or
// removes a file unless simctl wrote it and it has not changed since.
package outdir

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// Dir is one kind of output in a folder. Each kind has its own list there of what was written, so that clearing one
// leaves the others. Any number of goroutines and processes may write at once.
type Dir struct{ root, list string }

// Reports is the reports, logs and dumps in a folder.
func Reports(root string) Dir { return Dir{root, ".simctl-files"} }

// Findings is what explore writes to a folder.
func Findings(root string) Dir { return Dir{root, ".simctl-findings"} }

// Profiles is the coverage profiles in a folder.
func Profiles(root string) Dir { return Dir{root, ".simctl-profiles"} }

// folderDigest is listed for a folder that simctl made.
const folderDigest = "folder"

// spelling returns the nth name to try for a file: junit.xml, junit.simctl.xml, junit.simctl-2.xml and so on.
// It keeps both ends, by which other tools find such files.
func spelling(name string, n int) string {
	if n == 0 {
		return name
	}
	mark, extension := ".simctl", filepath.Ext(name)
	if n > 1 {
		mark += fmt.Sprint("-", n)
	}
	return strings.TrimSuffix(name, extension) + mark + extension
}

// Write writes a file below the folder, whole or not at all, and returns its path.
// If the name is taken by something that is not simctl's, the file gets another spelling of it.
func (d Dir) Write(name string, data []byte) (string, error) {
	parent, err := d.mkdir(filepath.Dir(name))
	if err != nil {
		return "", err
	}
	asked := filepath.Join(parent, filepath.Base(name))
	name = asked
	for n := 1; d.exists(name) && !d.owns(d.listed(), name); n++ {
		name = spelling(asked, n)
	}
	// It is listed first, so that even a run that is killed leaves no file unlisted.
	if err := d.note(name, fmt.Sprintf("%x", sha256.Sum256(data))); err != nil {
		return "", err
	}
	scratch := d.path(filepath.Join(parent, ".simctl-"+rand.Text()))
	if err = os.WriteFile(scratch, data, 0o666); err == nil {
		err = os.Rename(scratch, d.path(name))
	}
	if err != nil {
		_ = os.Remove(scratch)
		return "", err
	}
	return d.path(name), nil
}

// Mkdir makes a folder below this one unless it is there, and returns its path. If the name is taken by a file or a
// link, the folder gets another spelling of it.
func (d Dir) Mkdir(name string) (string, error) {
	name, err := d.mkdir(name)
	return d.path(name), err
}

func (d Dir) mkdir(name string) (string, error) {
	if !filepath.IsLocal(name) {
		return "", fmt.Errorf("%s is not below %s", name, d.root)
	}
	if name == "." {
		return name, os.MkdirAll(d.root, 0o777)
	}
	parent, err := d.mkdir(filepath.Dir(name))
	if err != nil {
		return "", err
	}
	for n := 0; ; n++ {
		folder := filepath.Join(parent, spelling(filepath.Base(name), n))
		switch err := os.Mkdir(d.path(folder), 0o777); {
		case err == nil:
			return folder, d.note(folder, folderDigest)
		case !errors.Is(err, fs.ErrExist):
			return "", err
		case d.digest(folder) == folderDigest:
			return folder, nil
		}
	}
}

// Find returns the path at which Write put a file. In a copy of the folder that has lost its list, that is taken to be
// the last spelling that exists.
func (d Dir) Find(name string) string {
	listed, found := d.listed(), name
	for n := 0; n == 0 || d.exists(spelling(name, n)); n++ {
		if found = spelling(name, n); d.owns(listed, found) {
			break
		}
	}
	return d.path(found)
}

// Remove removes the file that Write wrote for a name, if there is one.
func (d Dir) Remove(name string) error {
	found, err := filepath.Rel(d.root, d.Find(name))
	if err != nil || !d.owns(d.listed(), found) {
		return err
	}
	return os.Remove(d.path(found))
}

// Clear removes the files that Write wrote, and the folders that it made if they are then empty.
func (d Dir) Clear() error {
	listed := d.listed()
	if len(listed) == 0 {
		return nil
	}
	// Backwards, a folder comes after what it holds.
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(listed))) {
		if !d.owns(listed, name) {
			continue
		}
		if err := os.Remove(d.path(name)); err != nil && d.digest(name) != folderDigest && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return os.RemoveAll(d.path(d.list))
}

func (d Dir) path(name string) string { return filepath.Join(d.root, name) }

func (d Dir) exists(name string) bool {
	_, err := os.Lstat(d.path(name))
	return err == nil
}

func (d Dir) owns(listed map[string][]string, name string) bool {
	return listed[name] != nil && slices.Contains(listed[name], d.digest(name))
}

// digest returns a file's SHA-256, or folderDigest. It is empty for a link, and for what only a link out of the folder leads to.
func (d Dir) digest(name string) string {
	root, err := os.OpenRoot(d.root)
	if err != nil {
		return ""
	}
	defer func() { _ = root.Close() }()
	info, err := root.Lstat(name)
	switch {
	case err == nil && info.IsDir():
		return folderDigest
	case err != nil || !info.Mode().IsRegular():
		return ""
	}
	file, err := root.Open(name)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return ""
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// note adds a line to the list.
func (d Dir) note(name, digest string) error {
	list, err := os.OpenFile(d.path(d.list), os.O_CREATE|os.O_WRONLY|os.O_APPEND|syscall.O_NOFOLLOW, 0o666)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(list, "%s %q\n", digest, name)
	return errors.Join(err, list.Close())
}

// listed returns the digests of all that has been written under each name.
func (d Dir) listed() map[string][]string {
	listed := map[string][]string{}
	list, _ := os.ReadFile(d.path(d.list))
	for line := range strings.Lines(string(list)) {
		var digest, name string
		if _, err := fmt.Sscanf(line, "%s %q", &digest, &name); err == nil {
			listed[name] = append(listed[name], digest)
		}
	}
	return listed
}
