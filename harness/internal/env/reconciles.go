package env

import (
	"bytes"
	"cmp"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/report/redact"
)

// reconciles follows the lines that controller-runtime logs around each reconcile, as klog's text or as JSON fields.
// Its metrics would not do: they name no object, and leave out one that waits for the rate limit.
type reconciles struct {
	// running holds each subject's reconcile.
	running map[string]history.Reconcile
	// failing is set between an error's first line and the one that names its subject, and lines holds those in between.
	failing bool
	lines   []string
}

var (
	reconcileMessage = regexp.MustCompile(`["\t](Reconciling|Reconcile successful|Reconciler error|Reconcile done, requeueing(?: after ([^"\t]+))?)["\t]`)
	controllerField  = regexp.MustCompile(`[ "]controller(?:=|": ?)"`)
	textField        = regexp.MustCompile(`[ "](\w+)(?:=|": ?)"([^"]*)"`)
	errorField       = regexp.MustCompile(`[ "]err(?:or)?(?:=|": ?)("(?:[^"\\]|\\.)*")`)
)

// mostErrorBytes bounds what is kept of an error.
const mostErrorBytes = 1000

// reconcileOf returns the reconcile that a subject names.
func reconcileOf(subject string) history.Reconcile {
	fields := map[string]string{}
	for _, m := range textField.FindAllStringSubmatch(subject, -1) {
		fields[m[1]] = m[2]
	}
	controller, _, _ := strings.Cut(subject[1:], `"`)
	object := history.Key{Kind: fields["controllerKind"], Namespace: fields["namespace"], Name: fields["name"]}
	// Cluster API's own builder leaves those two out, and names the object only under its kind.
	if ref := fields[object.Kind]; ref != "" {
		namespace, name := path.Split(ref)
		object.Namespace, object.Name = strings.TrimSuffix(namespace, "/"), name
	}
	return history.Reconcile{Controller: controller, Object: object}
}

// errorOf returns the error that ends with a line, on one line.
func (r *reconciles) errorOf(line []byte) string {
	text := strings.Join(r.lines, " ")
	if m := errorField.FindSubmatch(line); m != nil {
		text, _ = strconv.Unquote(string(m[1]))
	}
	text = strings.Join(strings.Fields(redact.Text(text, nil)), " ")
	return cmp.Or(strings.ToValidUTF8(text[:min(len(text), mostErrorBytes)], ""), "an error")
}

// subjectOf returns the fields of a line from its controller up to its reconcileID, or "".
func subjectOf(line []byte) string {
	at := controllerField.FindIndex(line)
	if at == nil {
		return ""
	}
	fields, _, found := bytes.Cut(line[at[1]-1:], []byte("reconcileID"))
	if !found {
		return ""
	}
	return string(bytes.TrimRight(bytes.TrimSuffix(fields, []byte(`"`)), " ,"))
}

// read returns the reconcile that a line begins or ends, if it does.
func (r *reconciles) read(line []byte, now time.Time) (run history.Reconcile, ok bool) {
	message, again := "Reconciler error", time.Duration(0)
	// The message follows a short header, and what follows it can be anything.
	head := line
	if bytes.HasPrefix(line, []byte("{")) {
		_, head, _ = bytes.Cut(line, []byte(`"msg":`))
	}
	head = head[:min(len(head), 140)]
	// The pattern is slow on text that it must search.
	before, _, _ := bytes.Cut(head, []byte("Reconcil"))
	if m := reconcileMessage.FindSubmatch(head[max(0, len(before)-1):]); m != nil {
		message = string(m[1])
		again, _ = time.ParseDuration(string(m[2]))
		r.lines = nil
	} else if !r.failing {
		return run, false
	} else if bytes.HasPrefix(line, []byte("\t")) {
		r.lines = append(r.lines, string(line))
	}
	subject := subjectOf(line)
	if r.failing = subject == "" && message == "Reconciler error"; subject == "" {
		return run, false
	}
	if message == "Reconciling" {
		if r.running == nil {
			r.running = map[string]history.Reconcile{}
		}
		run = reconcileOf(subject)
		run.Began = now
		r.running[subject] = run
		return run, true
	}
	run, ok = r.running[subject]
	delete(r.running, subject)
	run.Ended, run.Again = now, again
	if run.Failed = message != "Reconcile successful" && again == 0; run.Failed {
		run.Again = time.Second
	}
	if message == "Reconciler error" {
		run.Error = r.errorOf(line)
	}
	return run, ok
}

// Observe tells a function, which must be quick, of each reconcile's beginning and end.
func (e *Environment) Observe(observer func(history.Reconcile)) (stop func()) {
	e.observers.Store(&observer, nil)
	return func() { e.observers.Delete(&observer) }
}

func (m *manager) announce(run history.Reconcile) {
	run.Manager = m.name
	for observer := range m.env.observers.Range {
		(*observer.(*func(history.Reconcile)))(run)
	}
}

// Observed reports whether each of these managers, unless it is stopped, has told of a reconcile since it started.
func (e *Environment) Observed(managers []string) bool {
	return !slices.ContainsFunc(e.all(), func(m *manager) bool {
		m.mu.Lock()
		defer m.mu.Unlock()
		return slices.Contains(managers, m.name) && m.ready && m.reconciles.running == nil
	})
}
