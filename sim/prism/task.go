package prism

import (
	"net/http"

	"github.com/google/uuid"

	"github.com/capi-sim/simctl/sim/rest"
)

// task is a change to one entity.
type task struct {
	header
	Operation string      `json:"operation"`
	Status    string      `json:"status"`
	Affected  []reference `json:"entitiesAffected"`
	Errors    []message   `json:"errorMessages,omitempty"`

	entityName, elementName string
}

func (t *task) zone() string { return t.elementName }

func (t *task) label() string { return t.entityName }

func (t *task) fields() fields {
	var affected []string
	for _, entity := range t.Affected {
		affected = append(affected, entity.ID)
	}
	return fields{"extId": {t.ID}, "operation": {t.Operation}, "status": {t.Status}, "entitiesAffected/extId": affected}
}

func (s *Server) taskRoutes() []rest.Route {
	return []rest.Route{
		{Name: "ListTasks", Pattern: "GET /api/prism/{version}/config/tasks", Handle: s.tasks.list(&task{})},
		{Name: "GetTask", Pattern: "GET /api/prism/{version}/config/tasks/{id}", Handle: s.tasks.show},
	}
}

// getTaskV3 shows a task as API v3 does.
func getTaskV3(_ *rest.Request, t *task) (rest.Reply, error) {
	return rest.OK(map[string]string{"uuid": t.ID, "status": t.Status, "operation_type": t.Operation})
}

// startTask starts a task on an entity. effect runs later, without
// the server's lock, and never at the same time as another task's.
func (s *Server) startTask(r *rest.Request, operation string, on described, effect func() error) *task {
	t := &task{header: newHeader("prism.v4.config.Task"), Operation: operation, Status: "RUNNING", Affected: []reference{{on.id()}}, entityName: on.label(), elementName: on.zone()}
	s.tasks = append(s.tasks, t)
	if id := r.Header.Get(requestID); id != "" {
		s.requests[id] = t
	}
	s.session.After(r.Pending, func() { s.finish(t, effect) })
	return t
}

// locked makes the effect of a task from a change that cannot fail.
func (s *Server) locked(change func()) func() error {
	return func() error {
		s.session.Lock()
		defer s.session.Unlock()
		change()
		return nil
	}
}

// accepted answers with a task of API v4.
func accepted(t *task) (rest.Reply, error) {
	return rest.Reply{Status: http.StatusAccepted, Body: envelope[header]{Data: header{Type: "prism.v4.config.TaskReference", ID: t.ID}}}, nil
}

// requestID is the header that makes a request idempotent.
const requestID = "NTNX-Request-Id"

// idempotent makes the routes that start a task need a request ID, and answer one that has started a task with that task again.
func (s *Server) idempotent(routes []rest.Route) []rest.Route {
	for i, route := range routes {
		if !route.Slow {
			continue
		}
		routes[i].Handle = func(r *rest.Request) (rest.Reply, error) {
			id := r.Header.Get(requestID)
			if uuid.Validate(id) != nil {
				return rest.Reply{}, invalid("the header %s must be a UUID", requestID)
			}
			if t := s.requests[id]; t != nil {
				r.Target, r.Zones = t.label(), []string{t.zone()}
				return accepted(t)
			}
			return route.Handle(r)
		}
	}
	return routes
}

// work makes a change to VMs, never at the same time as another, and reports it.
func (s *Server) work(effect func() error) error {
	defer s.session.OnChange()
	s.working.Lock()
	defer s.working.Unlock()
	return effect()
}

func (s *Server) finish(t *task, effect func() error) {
	err := s.work(effect)
	s.session.Lock()
	defer s.session.Unlock()
	t.Status = "SUCCEEDED"
	if err != nil {
		t.Status, t.Errors = "FAILED", []message{{Message: err.Error()}}
	}
}
