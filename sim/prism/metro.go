package prism

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/capi-sim/simctl/sim/rest"
)

// Policy is a protection policy, which replicates the VMs of some categories between Prism Elements.
type Policy struct {
	Name                 string
	Elements, Categories []string
}

// Plan is a recovery plan, which moves the VMs of some categories away from the Primary of its Prism Elements.
type Plan struct {
	Name, Primary                 string
	Elements, Subnets, Categories []string
}

// domainManager is Prism Central itself.
type domainManager struct{ named }

type policy struct {
	named
	CategoryIDs []string `json:"categoryIds"`

	public Policy
}

type policyRequest struct {
	policy
	ReplicationLocations []struct {
		DomainManagerExtID     string
		ReplicationSubLocation struct{ ClusterExtIDs []string }
	}
}

// plan is of API v3, which returns the spec as it was sent.
type plan struct {
	named
	spec   json.RawMessage
	public Plan
}

type planSpec struct {
	Name      string
	Resources struct {
		Stages []struct {
			Work struct {
				Recover struct {
					Entities []struct{ Categories map[string]string } `json:"entity_info_list"`
				} `json:"recover_entities"`
			} `json:"stage_work"`
		} `json:"stage_list"`
		Parameters struct {
			Primary   int `json:"primary_location_index"`
			Locations []struct {
				Elements []struct{ UUID string } `json:"cluster_reference_list"`
			} `json:"availability_zone_list"`
			Mappings []struct {
				Locations []struct {
					Network struct{ Name string } `json:"recovery_network"`
				} `json:"availability_zone_network_mapping_list"`
			} `json:"network_mapping_list"`
		}
	}
}

// Metro returns every protection policy and recovery plan, oldest first.
func (s *Server) Metro() (policies []Policy, plans []Plan) {
	s.session.Lock()
	defer s.session.Unlock()
	for _, p := range s.policies {
		policies = append(policies, p.public)
	}
	for _, p := range s.plans {
		plans = append(plans, p.public)
	}
	return policies, plans
}

func (s *Server) policyRoutes() []rest.Route {
	const path = " /api/datapolicies/{version}/config/protection-policies"
	return []rest.Route{
		{Name: "ListDomainManagers", Pattern: "GET /api/prism/{version}/config/domain-managers", Handle: s.managers.list(&domainManager{})},
		{Name: "ListProtectionPolicies", Pattern: "GET" + path, Handle: s.policies.list(&policy{})},
		{Name: "GetProtectionPolicy", Pattern: "GET" + path + "/{id}", Handle: rest.With(s.policies.get, unchanging[*policy])},
		{Name: "CreateProtectionPolicy", Pattern: "POST" + path, Handle: rest.WithBody(s.createPolicy), Slow: true},
		{Name: "DeleteProtectionPolicy", Pattern: "DELETE" + path + "/{id}", Slow: true, Handle: rest.With(s.policies.get, func(r *rest.Request, p *policy) (rest.Reply, error) {
			return accepted(s.startTask(r, "DeleteProtectionPolicy", p, s.locked(func() { s.policies.remove(p) })))
		})},
	}
}

func (s *Server) createPolicy(r *rest.Request, body policyRequest) (rest.Reply, error) {
	p := &body.policy
	r.Target, p.header, p.public.Name = p.Name, newHeader("datapolicies.v4.config.ProtectionPolicy"), p.Name
	for _, id := range p.CategoryIDs {
		c := s.categories.find(id)
		if c == nil {
			return rest.Reply{}, invalid("there is no category %q", id)
		}
		p.public.Categories = append(p.public.Categories, c.label())
	}
	for _, location := range body.ReplicationLocations {
		if s.managers.find(location.DomainManagerExtID) == nil {
			return rest.Reply{}, invalid("there is no domain manager %q", location.DomainManagerExtID)
		}
		for _, id := range location.ReplicationSubLocation.ClusterExtIDs {
			e := s.elements.find(id)
			if e == nil {
				return rest.Reply{}, invalid("there is no cluster %q", id)
			}
			p.public.Elements = append(p.public.Elements, e.Name)
		}
	}
	return accepted(s.startTask(r, "CreateProtectionPolicy", p, s.locked(func() { s.policies = append(s.policies, p) })))
}

func (s *Server) planRoutes() []rest.Route {
	const path = " /api/nutanix/v3/recovery_plans"
	return []rest.Route{
		{Name: "ListRecoveryPlans", Pattern: "POST" + path + "/list", Handle: rest.WithBody(s.listPlans)},
		{Name: "GetRecoveryPlan", Pattern: "GET" + path + "/{id}", Handle: rest.With(s.plans.get, func(_ *rest.Request, p *plan) (rest.Reply, error) {
			return rest.OK(p.intent(intentStatus{State: "COMPLETE"}))
		})},
		{Name: "CreateRecoveryPlan", Pattern: "POST" + path, Handle: rest.WithBody(s.createPlan), Slow: true},
		{Name: "DeleteRecoveryPlan", Pattern: "DELETE" + path + "/{id}", Slow: true, Handle: rest.With(s.plans.get, func(r *rest.Request, p *plan) (rest.Reply, error) {
			t := s.startTask(r, "delete_recovery_plan_intentful", p, s.locked(func() { s.plans.remove(p) }))
			return rest.Reply{Status: http.StatusAccepted, Body: map[string]intentStatus{"status": pendingOn(t, "DELETE_PENDING")}}, nil
		})},
	}
}

type intent struct {
	Metadata map[string]string `json:"metadata"`
	Spec     json.RawMessage   `json:"spec"`
	Status   intentStatus      `json:"status"`
}

type intentStatus struct {
	State   string            `json:"state"`
	Context map[string]string `json:"execution_context,omitempty"`
}

func pendingOn(t *task, state string) intentStatus {
	return intentStatus{state, map[string]string{"task_uuid": t.ID}}
}

func (p *plan) intent(status intentStatus) intent {
	return intent{map[string]string{"kind": "recovery_plan", "uuid": p.ID}, p.spec, status}
}

func (s *Server) listPlans(_ *rest.Request, body struct{ Filter string }) (rest.Reply, error) {
	name, byName := strings.CutPrefix(body.Filter, "name==")
	if body.Filter != "" && !byName || strings.ContainsAny(name, ",;") {
		return rest.Reply{}, rest.Unmodelled("the filter %q", body.Filter)
	}
	found := []intent{}
	for _, p := range s.plans {
		if !byName || p.Name == name {
			found = append(found, p.intent(intentStatus{State: "COMPLETE"}))
		}
	}
	return rest.OK(map[string]any{"entities": found, "metadata": map[string]int{"total_matches": len(found), "length": len(found)}})
}

func (s *Server) createPlan(r *rest.Request, body struct{ Spec json.RawMessage }) (rest.Reply, error) {
	var spec planSpec
	if err := json.Unmarshal(body.Spec, &spec); err != nil {
		return rest.Reply{}, invalid("the spec is not that of a recovery plan: %v", err)
	}
	r.Target = spec.Name
	public, parameters := Plan{Name: spec.Name}, spec.Resources.Parameters
	for i, location := range parameters.Locations {
		for _, reference := range location.Elements {
			e := s.elements.find(reference.UUID)
			if e == nil {
				return rest.Reply{}, invalid("there is no cluster %q", reference.UUID)
			}
			if public.Elements = append(public.Elements, e.Name); i == parameters.Primary {
				public.Primary = e.Name
			}
		}
	}
	for _, mapping := range parameters.Mappings {
		for _, location := range mapping.Locations {
			public.Subnets = append(public.Subnets, location.Network.Name)
		}
	}
	for _, stage := range spec.Resources.Stages {
		for _, entity := range stage.Work.Recover.Entities {
			for key, value := range entity.Categories {
				public.Categories = append(public.Categories, key+"="+value)
			}
		}
	}
	slices.Sort(public.Categories)
	p := &plan{named{header{ID: uuid.NewString()}, spec.Name}, body.Spec, public}
	t := s.startTask(r, "create_recovery_plan_intentful", p, s.locked(func() { s.plans = append(s.plans, p) }))
	return rest.Reply{Status: http.StatusAccepted, Body: p.intent(pendingOn(t, "PENDING"))}, nil
}
