package prism

import (
	"crypto/rand"
	"net/http"

	"github.com/capi-sim/simctl/sim/internal/rest"
)

const sessionCookie = "NTNX_IAM_SESSION"

// SetUser adds a user, or changes its password. Open sessions stay open. All users may do everything.
func (s *Server) SetUser(name, password string) { s.passwords.Store(name, password) }

// login returns the user that a request names, by its session or else its password, and whether it has proved that.
func (s *Server) login(r *http.Request) (user string, proved bool) {
	if cookie, err := r.Cookie(sessionCookie); err == nil {
		if user, open := s.sessions.Load(cookie.Value); open {
			return user.(string), true
		}
	}
	user, password, _ := r.BasicAuth()
	want, known := s.passwords.Load(user)
	return user, known && want == password
}

func (s *Server) authorized(r *http.Request) bool {
	_, proved := s.login(r)
	return proved
}

func (s *Server) user(r *http.Request) string {
	user, _ := s.login(r)
	return user
}

// currentUser is the one v3 call, which clients make to open a session.
func (s *Server) currentUser(r *rest.Request) (rest.Reply, error) {
	type status struct {
		Name string `json:"name"`
	}
	user := s.user(r.Request)
	cookie := http.Cookie{Name: sessionCookie, Value: rand.Text(), Path: "/", Secure: true, HttpOnly: true}
	s.sessions.Store(cookie.Value, user)
	return rest.Reply{Status: http.StatusOK, Header: http.Header{"Set-Cookie": {cookie.String()}}, Body: struct {
		Status status `json:"status"`
	}{status{user}}}, nil
}
