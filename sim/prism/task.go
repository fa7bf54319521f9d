package prism

import (
	"net/http"
	"time"

	"github.com/capi-sim/simctl/sim/internal/rest"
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
	if s.life.Err() != nil {
		return rest.Reply{}, rest.Errorf(http.StatusServiceUnavailable, "UNAVAILABLE", "Prism Central is shutting down")
	}
	t := &task{header: newHeader("prism.v4.config.Task"), Operation: operation, Status: "RUNNING", Affected: []reference{{v.ID}}, vmName: v.Name, elementName: v.elementName}
	s.tasks = append(s.tasks, t)
	pending := time.After(r.Pending)
	s.running.Go(func() {
		select {
		case <-pending:
			s.finish(t, effect)
		case <-s.life.Done():
		}
	})
	return rest.Reply{Status: http.StatusAccepted, Body: envelope[header]{Data: header{Type: "prism.v4.config.TaskReference", ID: t.ID}}}, nil
}

// work makes a change to VMs, never at the same time as another, and reports it.
func (s *Server) work(effect func() error) error {
	s.working.Lock()
	err := effect()
	s.working.Unlock()
	if s.options.OnChange != nil {
		s.options.OnChange()
	}
	return err
}

func (s *Server) finish(t *task, effect func() error) {
	err := s.work(effect)
	s.mu.Lock()
	defer s.mu.Unlock()
	t.Status = "SUCCEEDED"
	if err != nil {
		t.Status, t.Errors = "FAILED", []message{{Message: err.Error()}}
	}
}
