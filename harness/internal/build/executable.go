package build

import (
	"bytes"
	"debug/elf"
	"debug/macho"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"syscall"
)

// checkExecutable says why a program cannot run, if it is missing, lacks permission or has lost its end.
func checkExecutable(path string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case !info.Mode().IsRegular() || info.Mode()&0o100 == 0:
		return errors.New("it is not executable")
	case !holdsAllItsParts(path, uint64(info.Size())):
		return errors.New("it is truncated or damaged")
	}
	return nil
}

func holdsAllItsParts(path string, size uint64) bool {
	if file, err := elf.Open(path); err == nil {
		defer func() { _ = file.Close() }()
		return !slices.ContainsFunc(file.Sections, func(s *elf.Section) bool { return s.Type != elf.SHT_NOBITS && s.Offset+s.FileSize > size })
	}
	file, err := macho.Open(path)
	if err != nil {
		// A script has no parts to check.
		text, _ := os.ReadFile(path)
		return bytes.HasPrefix(text, []byte("#!"))
	}
	defer func() { _ = file.Close() }()
	return !slices.ContainsFunc(file.Loads, func(load macho.Load) bool {
		segment, ok := load.(*macho.Segment)
		return ok && segment.Offset+segment.Filesz > size
	})
}

// usable is checkExecutable for a program that can be built again. It gives notice of one that is damaged.
func (c *Cache) usable(path string) bool {
	err := checkExecutable(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		c.Notice("not using " + path + ": " + err.Error())
	}
	return err == nil
}

// KilledFromOutside reports whether a process ended by a signal that no fault of its own raises.
func KilledFromOutside(status error) bool {
	exit, ok := errors.AsType[*exec.ExitError](status)
	if !ok {
		return false
	}
	wait, _ := exit.Sys().(syscall.WaitStatus)
	return wait.Signaled() && !slices.Contains([]syscall.Signal{syscall.SIGSEGV, syscall.SIGBUS, syscall.SIGILL, syscall.SIGFPE, syscall.SIGABRT, syscall.SIGTRAP}, wait.Signal())
}

// CouldNotRun reports whether a process ended because the shell that starts each child could not find or execute it.
func CouldNotRun(status error) bool {
	exit, ok := errors.AsType[*exec.ExitError](status)
	return ok && (exit.ExitCode() == 126 || exit.ExitCode() == 127)
}
