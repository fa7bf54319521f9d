package prism

import (
	"net/http"

	"github.com/capi-sim/simctl/sim/rest"
)

const sessionCookie = "NTNX_IAM_SESSION"

func (s *Server) hasSession(r *http.Request) bool {
	cookie, err := r.Cookie(sessionCookie)
	return err == nil && cookie.Value == s.cookie
}

func (s *Server) authorized(r *http.Request) bool {
	user, password, _ := r.BasicAuth()
	return s.hasSession(r) || user == s.endpoint.User && password == s.endpoint.Password
}

// user is who a request is from, or claims to be.
func (s *Server) user(r *http.Request) string {
	if s.hasSession(r) {
		return s.endpoint.User
	}
	user, _, _ := r.BasicAuth()
	return user
}

// currentUser is the one v3 call, which clients make to open a session.
func (s *Server) currentUser(*rest.Request) (rest.Reply, error) {
	type status struct {
		Name string `json:"name"`
	}
	cookie := http.Cookie{Name: sessionCookie, Value: s.cookie, Path: "/", Secure: true, HttpOnly: true}
	return rest.Reply{Status: http.StatusOK, Header: http.Header{"Set-Cookie": {cookie.String()}}, Body: struct {
		Status status `json:"status"`
	}{status{s.endpoint.User}}}, nil
}
