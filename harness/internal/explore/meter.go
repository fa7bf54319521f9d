package explore

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"
)

// logEvery is the least time between two lines of one phase in a log.
const logEvery = 15 * time.Second

// Meter shows progress: on one line of a terminal, or now and then in a log. It is safe for concurrent use.
type Meter struct {
	mu       sync.Mutex
	w        io.Writer
	terminal bool
	began    time.Time
	// status is the latest progress, and logged when it was last written to a log.
	status string
	logged time.Time
}

// NewMeter returns a meter that writes to w.
func NewMeter(w io.Writer) *Meter {
	file, isFile := w.(*os.File)
	return &Meter{w: w, terminal: isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb", began: time.Now()}
}

// Show takes the latest progress.
func (m *Meter) Show(p Progress) {
	m.mu.Lock()
	defer m.mu.Unlock()
	count := fmt.Sprint(p.Done)
	if p.Total > 0 {
		count += fmt.Sprint("/", p.Total)
	}
	m.status = fmt.Sprintf("%4.0fs  %s: %s run, %d failed", time.Since(m.began).Seconds(), p.Phase, count, p.Failed)
	if m.terminal {
		m.draw("")
	} else if p.Done == 0 || p.Done == p.Total || time.Since(m.logged) >= logEvery {
		m.logged = time.Now()
		_, _ = fmt.Fprintln(m.w, m.status)
	}
}

// Notice prints a line about set-up.
func (m *Meter) Notice(line string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.draw(line + "\n")
}

// Clear takes the progress off the terminal, and leaves a gap before the summary.
func (m *Meter) Clear() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.status = ""
	m.draw("\n")
}

func (m *Meter) draw(lasting string) {
	if m.terminal {
		lasting = "\r\x1b[K" + lasting + m.status
	}
	_, _ = io.WriteString(m.w, lasting)
}
