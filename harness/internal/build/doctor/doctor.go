// Package doctor checks whether this machine can build and run environments. It uses no network.
package doctor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/version"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"golang.org/x/mod/modfile"

	"github.com/capi-sim/simctl/fixtures"
	"github.com/capi-sim/simctl/harness/internal/build"
	"github.com/capi-sim/simctl/harness/internal/env/process"
)

// Level says how much a finding matters.
type Level string

// The levels of a finding. Only a Problem stops runs.
const (
	OK      Level = "ok"
	Warning Level = "warning"
	Problem Level = "problem"
)

// Finding is the outcome of one check. Unless it is OK, its detail says what to do.
type Finding struct {
	Check  string
	Level  Level
	Detail string
}

const (
	checkTimeout = 30 * time.Second
	// firstBuildBytes is roughly what Go's caches and simctl's take after every component is built.
	firstBuildBytes = 10 << 30
	leastOpenFiles  = 4096
)

var checks = []struct {
	name string
	run  func(context.Context) (Level, string)
}{
	{"machine", checkMachine},
	{"go", checkGo},
	{"cache", checkCache},
	{"control plane", checkAssets},
	{"temporary folder", checkTemp},
	{"loopback", checkLoopback},
	{"container engine", checkEngine},
}

// Run makes every check.
func Run(ctx context.Context) []Finding {
	var findings []Finding
	for _, check := range checks {
		ctx, cancel := context.WithTimeout(ctx, checkTimeout)
		level, detail := check.run(ctx)
		cancel()
		findings = append(findings, Finding{check.name, level, detail})
	}
	return findings
}

func checkMachine(context.Context) (Level, string) {
	cores := runtime.GOMAXPROCS(0)
	detail := fmt.Sprintf("%s/%s, %d cores", runtime.GOOS, runtime.GOARCH, cores)
	var files syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files) == nil && files.Max < leastOpenFiles {
		return Warning, fmt.Sprintf("%s; at most %d open files may be too few: raise ulimit -Hn to %d", detail, files.Max, leastOpenFiles)
	}
	if runtime.GOOS == "darwin" {
		detail += "; CAPIBM needs Linux, and its scenarios are skipped"
	}
	if cores < 2 {
		return Warning, detail + "; scenarios may miss their time bounds on one core: use --parallel 1"
	}
	return OK, detail
}

// neededGo is the newest Go that a pin asks for.
func neededGo() (newest string) {
	names, _ := fs.Glob(fixtures.FS, "pins/*.mod")
	for _, name := range names {
		data, _ := fixtures.FS.ReadFile(name)
		if file, err := modfile.ParseLax(name, data, nil); err == nil && file.Go != nil && version.Compare("go"+file.Go.Version, newest) > 0 {
			newest = "go" + file.Go.Version
		}
	}
	return newest
}

type goSettings struct{ GOVERSION, GOTOOLCHAIN, GOPROXY string }

func checkGo(ctx context.Context) (Level, string) {
	command := exec.CommandContext(ctx, "go", "env", "-json", "GOVERSION", "GOTOOLCHAIN", "GOPROXY")
	// Outside any module, go has no reason to fetch another toolchain.
	command.Dir = string(filepath.Separator)
	out, err := command.Output()
	var settings goSettings
	if err == nil {
		err = json.Unmarshal(out, &settings)
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return Problem, "go env failed: " + strings.TrimSpace(string(exit.Stderr))
	} else if err != nil && build.FindBundle() != "" {
		return Warning, fmt.Sprintf("%v; the pinned components run without it, but a checkout, another release and --coverage need %s or later", err, neededGo())
	} else if err != nil {
		return Problem, fmt.Sprintf("%v; simctl builds its components with Go: install %s or later", err, neededGo())
	}
	level, detail := judgeGo(settings, neededGo())
	if level == Problem && build.FindBundle() != "" {
		return Warning, detail + "; the pinned components run without it"
	}
	return level, detail
}

func judgeGo(s goSettings, needed string) (Level, string) {
	release, _, _ := strings.Cut(s.GOVERSION, " ")
	old := version.IsValid(release) && version.Compare(release, needed) < 0
	switch {
	case old && !strings.HasSuffix(s.GOTOOLCHAIN, "auto"):
		return Problem, fmt.Sprintf("%s is too old; install %s or later", release, needed)
	case old:
		return Warning, fmt.Sprintf("%s will fetch %s for the first build; install that to avoid it", release, needed)
	case s.GOPROXY == "off":
		return Warning, release + " with GOPROXY=off can build only from modules that it already has"
	}
	return OK, s.GOVERSION
}

func checkCache(context.Context) (Level, string) {
	dir, err := build.DefaultDir()
	if err != nil {
		return Problem, err.Error()
	}
	entries, err := (&build.Cache{Dir: dir}).Entries()
	var probe *os.File
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err == nil {
		probe, err = os.CreateTemp(dir, "doctor-")
	}
	if err != nil {
		return Problem, fmt.Sprintf("%v; set SIMCTL_CACHE to a folder that can be written", err)
	}
	_, _ = probe.Close(), os.Remove(probe.Name())
	var built, damaged []string
	for _, entry := range entries {
		damaged = append(damaged, entry.Damaged...)
		if entry.Version != "" {
			built = append(built, entry.Name+" "+entry.Version)
		}
	}
	if damaged != nil {
		return Warning, strings.Join(damaged, "; ") + "; simctl setup, or the next run that needs it, builds it again"
	}
	if bundle := build.FindBundle(); bundle != "" {
		return OK, dir + "; built components come from " + bundle
	}
	if len(built) > 0 {
		return OK, dir + " has " + strings.Join(built, ", ")
	}
	var disk syscall.Statfs_t
	if syscall.Statfs(dir, &disk) == nil {
		if free := disk.Bavail * uint64(disk.Bsize); free < firstBuildBytes {
			return Warning, fmt.Sprintf("%s has %d MiB free; a first build needs about %d GiB, most of it in Go's caches", dir, free>>20, firstBuildBytes>>30)
		}
	}
	return OK, dir + " is empty; the first run builds what it needs, or simctl setup builds everything"
}

func checkAssets(ctx context.Context) (Level, string) {
	dir, level, fix := os.Getenv("KUBEBUILDER_ASSETS"), Problem, "correct KUBEBUILDER_ASSETS, or unset it"
	if dir == "" {
		cache, err := build.DefaultDir()
		dir, level, fix = (&build.Cache{Dir: cache}).AssetsDir(), Warning, "run: simctl cache clear assets"
		if _, statErr := os.Stat(dir); statErr != nil && build.FindBundle() != "" {
			return OK, "etcd and kube-apiserver came with simctl"
		} else if err != nil || statErr != nil {
			return OK, "etcd and kube-apiserver come from source; simctl setup --download is quicker"
		}
	}
	var versions []string
	for _, name := range []string{build.Etcd, build.APIServer} {
		path, _ := filepath.Abs(filepath.Join(dir, name))
		out, err := exec.CommandContext(ctx, path, "--version").Output()
		if err != nil {
			return level, fmt.Sprintf("%s does not run: %v; %s", name, err, fix)
		}
		line, _, _ := strings.Cut(string(out), "\n")
		versions = append(versions, line)
	}
	return OK, strings.Join(versions, " and ") + ", in " + dir
}

// checkTemp runs a script there, as environments do, which a noexec mount forbids.
func checkTemp(ctx context.Context) (Level, string) {
	dir, err := os.MkdirTemp("", "simctl-doctor-")
	if err == nil {
		defer func() { _ = os.RemoveAll(dir) }()
		script := filepath.Join(dir, "probe")
		if err = os.WriteFile(script, []byte("#!/bin/sh\n"), 0o700); err == nil {
			err = exec.CommandContext(ctx, script).Run()
		}
	}
	if err != nil {
		return Problem, fmt.Sprintf("%v; set TMPDIR to a folder in which programs can be written and run", err)
	}
	return OK, os.TempDir()
}

func checkLoopback(context.Context) (Level, string) {
	port, err := process.ReservePort()
	if err != nil {
		return Problem, err.Error() + "; bring the loopback interface up"
	}
	port.Release()
	return OK, "ports on 127.0.0.1 are free"
}

func checkEngine(context.Context) (Level, string) {
	for _, name := range []string{"docker", "podman", "nerdctl"} {
		if path, err := exec.LookPath(name); err == nil {
			return OK, path + " was found but not tried; only --backend kind needs it"
		}
	}
	return OK, "none; only --backend kind needs one"
}
