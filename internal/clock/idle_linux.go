package clock

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"runtime/metrics"
	"slices"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// programs tells, from the kernel's own account, whether some processes and this one all have nothing to do.
type programs struct {
	others []*process
	// used is their CPU time at the last look, and looked when that was. busy says that they were not idle then.
	used   int64
	looked time.Time
	busy   bool
}

var (
	// looking lets one clock look at a time, or each would take the others for work. It guards every programs.
	looking sync.Mutex
	self    *process
)

func (p *programs) check() (err error) {
	looking.Lock()
	defer looking.Unlock()
	if self == nil {
		if self, err = openProcess(os.Getpid()); err != nil {
			return err
		}
	}
	if _, err := self.cpuTime(); err != nil {
		return err
	}
	if awake, err := self.awake(1); err != nil || awake == 0 {
		return errors.Join(err, errors.New("/proc shows no running thread of simctl"))
	}
	return nil
}

func (p *programs) add(pid int) error {
	looking.Lock()
	defer looking.Unlock()
	opened, err := openProcess(pid)
	if err == nil {
		p.others = append(p.others, opened)
	} else if !gone(err) {
		return fmt.Errorf("simctl cannot tell when process %d is idle: %w", pid, err)
	}
	return nil
}

func (p *programs) close() {
	looking.Lock()
	defer looking.Unlock()
	for _, other := range p.others {
		other.close()
	}
	p.others = nil
}

func gone(err error) bool { return errors.Is(err, os.ErrNotExist) || errors.Is(err, unix.ESRCH) }

// idle reports whether there was a moment at which every thread but the caller's was asleep. One that runs, waits for a
// core or a disk, or is stopped is not. Bytes on loopback wake their reader before their writer goes on, so none are in flight.
func (p *programs) idle() bool {
	looking.Lock()
	defer looking.Unlock()
	used, now := p.cpuTime(), time.Now()
	// Looking at each thread is costly, and no use while they stay hard at work.
	stillBusy := p.busy && time.Duration(used-p.used) > now.Sub(p.looked)/8
	// A thread may be woken, once it has been looked at, by one that then falls asleep. That one has used some CPU.
	p.used, p.looked, p.busy = used, now, stillBusy || !p.asleep() || p.cpuTime() != used
	return !p.busy
}

func (p *programs) asleep() bool {
	runnable := []metrics.Sample{{Name: "/sched/goroutines/runnable:goroutines"}}
	if metrics.Read(runnable); runnable[0].Value.Kind() == metrics.KindUint64 && runnable[0].Value.Uint64() > 0 {
		return false
	}
	if awake, err := self.awake(2); err != nil || awake > 1 {
		return false
	}
	for i, other := range p.others {
		switch awake, err := other.awake(1); {
		case gone(err):
			other.close()
			p.others = slices.Delete(p.others, i, i+1)
			return false
		case err != nil || awake > 0:
			// It is likely to be the busy one next time too.
			p.others[0], p.others[i] = other, p.others[0]
			return false
		}
	}
	return true
}

func (p *programs) cpuTime() (nanoseconds int64) {
	for _, other := range p.others {
		used, _ := other.cpuTime()
		nanoseconds += used
	}
	return nanoseconds
}

// process keeps its files open, which is quicker, and proof against the reuse of its id.
type process struct {
	pid   int
	tasks *os.File
	// threads holds the stat file of each.
	threads []int
}

func openProcess(pid int) (*process, error) {
	tasks, err := os.Open(fmt.Sprintf("/proc/%d/task", pid))
	if err != nil {
		return nil, err
	}
	p := &process{pid: pid, tasks: tasks}
	if err := p.list(); err != nil {
		p.close()
		return nil, err
	}
	return p, nil
}

func (p *process) list() error {
	p.closeThreads()
	if _, err := p.tasks.Seek(0, 0); err != nil {
		return err
	}
	names, err := p.tasks.Readdirnames(0)
	for _, name := range names {
		if fd, err := unix.Openat(int(p.tasks.Fd()), name+"/stat", unix.O_RDONLY|unix.O_CLOEXEC, 0); err == nil {
			p.threads = append(p.threads, fd)
		} else if !gone(err) {
			return err
		}
	}
	if err == nil && p.threads == nil {
		return os.ErrNotExist
	}
	return err
}

// awake counts the threads that are not asleep, up to enough. If threads have come or gone, enough are.
func (p *process) awake(enough int) (awake int, err error) {
	if p.threads == nil {
		return enough, p.list()
	}
	var buffer [512]byte
	for i, fd := range p.threads {
		n, err := unix.Pread(fd, buffer[:], 0)
		// The state follows the name, which may hold anything. proc_pid_stat(5) numbers it 3, and the count of threads 20.
		stat := buffer[:max(n, 0)]
		stat = stat[bytes.LastIndexByte(stat, ')')+1:]
		if err != nil || i == len(p.threads)-1 && field(stat, 20-3) != strconv.Itoa(len(p.threads)) {
			return enough, p.list()
		}
		if !bytes.HasPrefix(stat, []byte(" S")) {
			if awake++; awake == enough {
				break
			}
		}
	}
	return awake, nil
}

func field(text []byte, index int) string {
	for field := range bytes.FieldsSeq(text) {
		if index--; index < 0 {
			return string(field)
		}
	}
	return ""
}

// cpuTime reads the clock that clock_getcpuclockid(3) names.
func (p *process) cpuTime() (nanoseconds int64, err error) {
	const scheduler = 2
	var used unix.Timespec
	err = unix.ClockGettime(int32(^p.pid<<3|scheduler), &used)
	return used.Nano(), err
}

func (p *process) closeThreads() {
	for _, fd := range p.threads {
		_ = unix.Close(fd)
	}
	p.threads = nil
}

func (p *process) close() {
	p.closeThreads()
	_ = p.tasks.Close()
}
