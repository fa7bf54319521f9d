package loopback

import (
	"net/http"
	"strings"
	"testing"
	"time"
)

func TestCloseEndsRequestsAndDropsLaterWork(t *testing.T) {
	listener, err := Listen(t.Context())
	if err != nil || !strings.HasPrefix(listener.Addr().String(), "127.0.0.1:") {
		t.Fatalf("listening on %v: %v", listener, err)
	}
	var s Server
	began, ended := make(chan struct{}), false
	s.Serve(listener, func(_ http.ResponseWriter, r *http.Request) {
		close(began)
		<-r.Context().Done()
		ended = true
	})
	go func() {
		if response, err := http.Get("http://" + listener.Addr().String()); err == nil {
			_ = response.Body.Close()
		}
	}()
	s.After(time.Hour, func() { t.Error("pending work was done") })
	<-began
	if err := s.Close(); err != nil || !ended {
		t.Errorf("Close gave %v, and the request had ended: %t", err, ended)
	}
	s.Go(func() { t.Error("work began after Close") })
	if err := s.Close(); err != nil {
		t.Errorf("a second Close gave %v", err)
	}
}
