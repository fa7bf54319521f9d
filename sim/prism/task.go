package prism

import (
	"net/http"

	"github.com/capi-sim/simctl/sim/rest"
)

// task is a change to one VM.
type task struct {
	header
	Operation string      `json:"operation"`
	Status    string      `json:"status"`
	Affected  []reference `json:"entitiesAffected"`
	Errors    []message   `json:"errorMessages,omitempty"`

	vmName, elementName string
}

func (t *task) zone() string { return t.elementName }

func (t *task) label() string { return t.vmName }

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

// startTask answers a request with a running task. effect runs later, without
// the server's lock, and never at the same time as another task's.
func (s *Server) startTask(r *rest.Request, operation string, v *vm, effect func() error) (rest.Reply, error) {
	t := &task{header: newHeader("prism.v4.config.Task"), Operation: operation, Status: "RUNNING", Affected: []reference{{v.ID}}, vmName: v.Name, elementName: v.elementName}
	s.tasks = append(s.tasks, t)
	s.session.After(r.Pending, func() { s.finish(t, effect) })
	return rest.Reply{Status: http.StatusAccepted, Body: envelope[header]{Data: header{Type: "prism.v4.config.TaskReference", ID: t.ID}}}, nil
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
