package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// usage is what a process used.
type usage struct {
	seconds float64
	// ownCPU is in seconds, and allCPU adds its descendants.
	ownCPU, allCPU float64
	peakMiB        float64
}

// watchUsage runs a command and samples /proc, since wait reports a process only together with its children.
func watchUsage(cmd *exec.Cmd) (u usage, err error) {
	if _, ok := readStat(os.Getpid()); !ok {
		return u, errors.New("this row needs Linux's /proc")
	}
	var out bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, &out
	began := time.Now()
	if err := cmd.Start(); err != nil {
		return u, err
	}
	root := cmd.Process.Pid
	cpu := map[int]float64{root: 0}
	// Until it is waited for, a process that has ended still shows its final CPU time.
	for ended := false; !ended; {
		time.Sleep(100 * time.Millisecond)
		entries, _ := os.ReadDir("/proc")
		for _, entry := range entries {
			if pid, err := strconv.Atoi(entry.Name()); err == nil {
				s, ok := readStat(pid)
				if _, descends := cpu[s.parent]; ok && descends {
					cpu[pid] = s.cpu
				}
			}
		}
		s, ok := readStat(root)
		cpu[root], u.peakMiB, ended = s.cpu, max(u.peakMiB, peakMiB(root)), s.zombie || !ok
	}
	u.seconds = time.Since(began).Seconds()
	if err := cmd.Wait(); err != nil {
		return u, fmt.Errorf("%s: %w\n%s", cmd, err, &out)
	}
	u.ownCPU = cpu[root]
	for _, seconds := range cpu {
		u.allCPU += seconds
	}
	if u.ownCPU == 0 || u.peakMiB == 0 {
		return u, errors.New("/proc gave no CPU time or peak memory")
	}
	return u, nil
}

type stat struct {
	zombie bool
	parent int
	cpu    float64
}

func readStat(pid int) (stat, bool) {
	const ticksPerSecond = 100
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	fields := strings.Fields(string(data[bytes.LastIndexByte(data, ')')+1:]))
	if len(fields) < 13 {
		return stat{}, false
	}
	parent, _ := strconv.Atoi(fields[1])
	user, _ := strconv.ParseFloat(fields[11], 64)
	system, _ := strconv.ParseFloat(fields[12], 64)
	return stat{zombie: fields[0] == "Z", parent: parent, cpu: (user + system) / ticksPerSecond}, true
}

func peakMiB(pid int) float64 {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(data), "VmHWM:")
	var kib float64
	_, _ = fmt.Sscan(rest, &kib)
	return kib / 1024
}
