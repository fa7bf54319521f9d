package vcenter

import (
	"net/http"
	"net/http/httptest"

	"github.com/vmware/govmomi/vim25/types"
)

type sessionID struct {
	id   string
	rest bool
}

// SetUser adds a user, or changes its password. Open sessions stay open. All users may do everything.
func (s *Server) SetUser(name, password string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.passwords[name] = password
}

func (s *Server) validLogin(login *types.Login) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	password, known := s.passwords[login.UserName]
	return known && password == login.Password
}

func (s *Server) userOf(id sessionID) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.sessions[id]
}

// DropSessions ends every client's SOAP and REST sessions, as a restart of vCenter does.
func (s *Server) DropSessions() {
	s.mu.Lock()
	sessions := s.sessions
	s.sessions = map[sessionID]string{}
	s.mu.Unlock()
	// A session that its client has already closed is not found, which does no harm.
	for open := range sessions {
		if open.rest {
			logout := httptest.NewRequest(http.MethodDelete, restSessionPath, nil)
			logout.Header.Set(restSessionHeader, open.id)
			s.service.ServeMux.ServeHTTP(httptest.NewRecorder(), logout)
		} else {
			s.registry().SessionManager().TerminateSession(s.operator(), &types.TerminateSession{SessionId: []string{open.id}})
		}
	}
}
