package report

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/capi-sim/simctl/harness/internal/result"
	"github.com/capi-sim/simctl/internal/plain"
)

const (
	// fewScenarios is the most that are shown in detail without being asked.
	fewScenarios = 3
	maxLiveRows  = 10
	redrawEvery  = 200 * time.Millisecond
)

// TerminalOptions says how much a Terminal shows.
type TerminalOptions struct {
	// Verbose shows the convergence times of every scenario and, where there is no live display, each step as it begins.
	Verbose bool
}

// Terminal shows a run as it goes: with a live display on a TTY, and as plain
// lines elsewhere or when CI is set. Summary must be called to end it.
type Terminal struct {
	w       io.Writer
	options TerminalOptions
	colour  bool
	// size is nil unless the display is live.
	size func() (width, height int)

	mu      sync.Mutex
	began   time.Time
	planned int
	failed  int
	shown   map[string]bool
	causes  causes
	running []activity
	// drawn is the number of lines that the live display takes up.
	drawn int
	// atBreak is set when the next line needs no blank line before it.
	atBreak bool
	ended   bool
	stop    chan struct{}
	ticker  sync.WaitGroup
}

type activity struct {
	result.Running
	since time.Time
}

// NewTerminal returns a Terminal that writes to w. NO_COLOR turns colour off.
func NewTerminal(w io.Writer, o TerminalOptions) *Terminal {
	t := &Terminal{w: w, options: o, began: time.Now(), shown: map[string]bool{}, causes: causes{}, atBreak: true}
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		t.attach(os.Getenv, func() (int, int) {
			width, height, err := term.GetSize(int(file.Fd()))
			if err != nil || width == 0 || height == 0 {
				return 80, 24
			}
			return width, height
		})
	}
	return t
}

// attach makes use of a TTY, as far as the environment allows.
func (t *Terminal) attach(getenv func(string) string, size func() (int, int)) {
	if !slices.Contains([]string{"", "0", "false"}, getenv("CI")) || getenv("TERM") == "dumb" {
		return
	}
	t.size, t.colour = size, getenv("NO_COLOR") == ""
}

// Progress shows one piece of news. It is safe for concurrent use, and does nothing after Summary.
func (t *Terminal) Progress(p result.Progress) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ended {
		return
	}
	out := text{colour: t.colour}
	switch {
	case p.Finished != nil:
		t.finish(&out, *p.Finished)
	case p.Running != nil:
		t.begin(&out, *p.Running)
	case p.Notice != "":
		for line := range strings.SplitSeq(strings.TrimSpace(p.Notice), "\n") {
			out.printf("%s\n", out.paint(dim, line))
		}
		t.atBreak = false
	default:
		t.planned = p.Planned
	}
	if out.Len() > 0 {
		t.draw(out.String())
	}
	if t.size != nil && t.stop == nil {
		t.stop = make(chan struct{})
		t.ticker.Go(t.tick)
	}
}

func (t *Terminal) begin(out *text, r result.Running) {
	if i := t.find(r.Name, r.Repeat); i >= 0 {
		t.running[i].Running = r
	} else {
		t.running = append(t.running, activity{r, time.Now()})
	}
	if t.options.Verbose && t.size == nil {
		out.printf("      %s  %d/%d %s\n", plain.Line(runName(r.Name, r.Repeat)), r.Step, r.Steps, plain.Line(r.Summary))
		t.atBreak = false
	}
}

func (t *Terminal) find(name string, repeat int) int {
	return slices.IndexFunc(t.running, func(a activity) bool { return a.Name == name && a.Repeat == repeat })
}

func (t *Terminal) finish(out *text, s result.Scenario) {
	if i := t.find(s.Name, s.Repeat); i >= 0 {
		t.running = slices.Delete(t.running, i, i+1)
	}
	t.shown[title(s)] = true
	if s.Status == result.Skipped && !s.Lacking() && !t.options.Verbose {
		return
	}
	if earlier := t.causes.earlier(s); earlier != "" && !t.options.Verbose {
		out.sameCause(s, earlier)
		t.failed, t.atBreak = t.failed+1, false
		return
	}
	if broke(s.Status) && !t.atBreak {
		out.printf("\n")
	}
	out.scenario(s, t.options.Verbose || t.planned <= fewScenarios)
	if t.atBreak = broke(s.Status); t.atBreak {
		t.failed++
		out.printf("\n")
	}
}

func (t *Terminal) tick() {
	ticker := time.NewTicker(redrawEvery)
	defer ticker.Stop()
	for {
		select {
		case <-t.stop:
			return
		case <-ticker.C:
			t.mu.Lock()
			t.draw("")
			t.mu.Unlock()
		}
	}
}

// draw writes lasting text above the live display, in one write so that nothing flickers.
func (t *Terminal) draw(lasting string) {
	frame := lasting
	if t.drawn > 0 {
		// Line by line: some terminals answer "erase below" on the top row by saving the screen to their scrollback.
		frame = "\r\x1b[2K" + strings.Repeat("\x1b[A\x1b[2K", t.drawn) + lasting
	}
	t.drawn = 0
	if t.size != nil && !t.ended {
		live := t.live()
		t.drawn = strings.Count(live, "\n")
		// Wrapping is off meanwhile: a wide character must not add a line that the next frame fails to erase.
		frame += "\x1b[?7l" + live + "\x1b[?7h"
	}
	// A closed pipe must not change the verdict.
	_, _ = io.WriteString(t.w, frame)
}

func (t *Terminal) live() string {
	width, height := t.size()
	out := text{colour: t.colour}
	rows := t.running[:min(len(t.running), maxLiveRows, max(height-3, 0))]
	nameWidth := 0
	for _, a := range rows {
		nameWidth = max(nameWidth, len(runName(a.Name, a.Repeat)))
	}
	for _, a := range rows {
		line := fmt.Sprintf("%4.0fs %-*s  %d/%d %s", time.Since(a.since).Seconds(), nameWidth, runName(a.Name, a.Repeat), a.Step, a.Steps, a.Summary)
		out.printf("%s\n", out.paint(dim, clip(plain.Line(line), width-1)))
	}
	status := "setting up"
	if t.planned > 0 {
		const cells = 20
		full := min(cells*len(t.shown)/t.planned, cells)
		status = fmt.Sprintf("[%s%s] %d/%d done, %d running", strings.Repeat("=", full), strings.Repeat(" ", cells-full), len(t.shown), t.planned, len(t.running))
	}
	if t.failed > 0 {
		status += fmt.Sprintf(", %d failed", t.failed)
	}
	out.printf("%s\n", out.paint(cyan, clip(fmt.Sprintf("%4.0fs %s", time.Since(t.began).Seconds(), status), width-1)))
	return out.String()
}

// Summary ends the live display, shows the scenarios that Progress has not, and
// sums up the run. With a nil report it only ends the display.
func (t *Terminal) Summary(r *result.Report) {
	t.mu.Lock()
	if !t.ended && t.stop != nil {
		close(t.stop)
	}
	t.ended = true
	t.mu.Unlock()
	t.ticker.Wait()

	t.mu.Lock()
	defer t.mu.Unlock()
	out := text{colour: t.colour}
	if r != nil {
		t.planned = len(r.Scenarios)
		for _, s := range r.Scenarios {
			if !t.shown[title(s)] {
				t.finish(&out, s)
			}
		}
		if !t.atBreak {
			out.printf("\n")
		}
		out.summary(r)
	}
	t.draw(out.String())
}
