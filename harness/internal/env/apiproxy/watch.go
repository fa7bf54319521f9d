package apiproxy

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// backlog is how many events may wait out their delay before the API server is held up.
const backlog = 1024

// watch is the body of a watch response, with faults applied to each event.
type watch struct {
	proxy    *Proxy
	resource schema.GroupResource
	upstream io.ReadCloser
	// listing is set until a streaming list has sent all that existed. Those are no events, and are not dropped.
	listing bool
	events  chan event
	unread  []byte
	// expired makes the stream end with 410 Gone, so that the client lists again
	// and does not go on from a version past the events it has missed.
	expired atomic.Bool

	stop     sync.Once
	stopped  chan struct{}
	received sync.WaitGroup
}

type event struct {
	line []byte
	due  time.Time
}

func (p *Proxy) intercept(response *http.Response) error {
	p.landed(response)
	if !isWatch(response.Request) || response.StatusCode != http.StatusOK {
		return nil
	}
	w := &watch{
		proxy: p, resource: resourceOfAnswer(response), upstream: response.Body,
		listing: response.Request.URL.Query().Get("sendInitialEvents") == "true",
		events:  make(chan event, backlog), stopped: make(chan struct{}),
	}
	p.mu.Lock()
	p.watches[w] = struct{}{}
	p.mu.Unlock()
	w.received.Go(w.receive)
	response.Body = w
	return nil
}

func (w *watch) receive() {
	defer close(w.events)
	reader := bufio.NewReader(w.upstream)
	for {
		line, err := reader.ReadBytes('\n')
		if err != nil {
			return
		}
		dropping := w.proxy.matching(func(f *Fault) bool { return f.Resource == w.resource && f.DropEvents && !w.listing })
		for _, fault := range dropping {
			report(fault, "dropped", line)
		}
		if len(dropping) > 0 {
			continue
		}
		w.listing = w.listing && !bytes.Contains(line, []byte(strconv.Quote(metav1.InitialEventsAnnotationKey)))
		e := event{line: line, due: w.proxy.clock.Now()}
		for _, fault := range w.proxy.matching(func(f *Fault) bool { return f.Resource == w.resource && f.DelayEvents > 0 }) {
			report(fault, "delayed", line)
			e.due = e.due.Add(fault.DelayEvents)
		}
		select {
		case w.events <- e:
		case <-w.stopped:
			return
		}
	}
}

func report(fault *Fault, effect string, line []byte) {
	var e struct {
		Type   string                       `json:"type"`
		Object metav1.PartialObjectMetadata `json:"object"`
	}
	if json.Unmarshal(line, &e) == nil && e.Object.Name != "" {
		fault.OnEffect(effect + " the watch event " + e.Type + " " + e.Object.Name)
	}
}

func (w *watch) Read(buffer []byte) (int, error) {
	if len(w.unread) == 0 {
		if w.unread = w.next(); w.unread == nil {
			return 0, io.EOF
		}
	}
	n := copy(buffer, w.unread)
	w.unread = w.unread[n:]
	return n, nil
}

// next returns the next event once it is due, or nil at the end.
func (w *watch) next() []byte {
	if e, ok := <-w.events; ok {
		due, stop := w.proxy.clock.At(e.due)
		defer stop()
		select {
		case <-due:
			return e.line
		case <-w.stopped:
			// What follows a lost event must be lost too, or the client would never ask for it again.
			w.received.Wait()
			for len(w.events) > 0 {
				<-w.events
			}
		}
	}
	if !w.expired.Swap(false) {
		return nil
	}
	gone, _ := json.Marshal(status(apierrors.NewResourceExpired("events were dropped by simctl")))
	return []byte(`{"type":"ERROR","object":` + string(gone) + "}\n")
}

// interrupt ends the stream as if the API server had.
func (w *watch) interrupt() {
	w.stop.Do(func() {
		close(w.stopped)
		_ = w.upstream.Close()
	})
}

func (w *watch) Close() error {
	w.interrupt()
	w.received.Wait()
	w.proxy.mu.Lock()
	defer w.proxy.mu.Unlock()
	delete(w.proxy.watches, w)
	return nil
}
