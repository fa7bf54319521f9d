package vsphere

import (
	"slices"
	"strings"
	"testing"

	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/judge"
	"github.com/capi-sim/simctl/harness/internal/model"
)

// excuses returns the known defect, or "new", of each breach of the contract after a history with a word every ten seconds.
// +a adds a zone, =ab lists a and b, TYPE:STATUS sets a condition, and the other words are edits.
func excuses(infra, zone model.Kind, script string) string {
	var versions []history.Version
	var zones []history.Key
	var selector, annotations any
	var domains, conditions []any
	paused, at := false, 0.0
	for generation, word := range strings.Fields("= " + script) {
		put := func(key history.Key, group string, annotations any, o history.Object) {
			o["apiVersion"], o["kind"] = group+"/v1beta2", key.Kind
			o["metadata"] = map[string]any{"namespace": key.Namespace, "name": key.Name, "uid": "u", "annotations": annotations, "generation": generation + 1}
			versions = append(versions, history.Version{Key: key, At: moment(at), Object: o})
		}
		switch name, status, isCondition := strings.Cut(word, ":"); {
		case word[0] == '+':
			zones = append(zones, history.Key{Kind: zone.Name, Namespace: map[bool]string{true: "ns"}[zone.Namespaced], Name: word[1:]})
			put(zones[len(zones)-1], zone.Group, nil, history.Object{"spec": map[string]any{"server": "elsewhere.invalid"}})
		case word[0] == '=':
			domains = nil
			for _, letter := range word[1:] {
				domains = append(domains, map[string]any{"name": string(letter), "controlPlane": true})
			}
		case isCondition:
			conditions = []any{map[string]any{"type": name, "status": status}}
		case strings.HasSuffix(word, "select"):
			selector = map[string]any{"select": map[string]any{}}[word]
		case strings.HasSuffix(word, "annotate"):
			annotations = map[string]any{"annotate": map[string]any{model.CoreGroup + "/paused": ""}}[word]
		default:
			paused = word == "pause"
		}
		put(webInfra, infra.Group, annotations, history.Object{"spec": map[string]any{"failureDomainSelector": selector},
			"status": map[string]any{"ready": true, "failureDomains": domains, "conditions": conditions}})
		put(webCluster, model.CoreGroup, nil, history.Object{
			"spec":   map[string]any{"paused": paused, "infrastructureRef": map[string]any{"apiGroup": infra.Group, "kind": infra.Name, "name": "web"}},
			"status": map[string]any{"initialization": map[string]any{"infrastructureProvisioned": true}, "failureDomains": domains},
		})
		at += 10
	}
	contract := judge.Contract{Model: capv, Clusters: []history.Key{webCluster}, Zones: zones, InfrastructureKind: infra.Name, Gates: map[string]bool{zonesGate: zone == zoneKind}}
	var found []string
	for _, row := range contract.Eval(history.NewRecord(moment(at), versions).Latest()).Rows {
		if row.Defect != "" {
			found = append(found, row.Defect)
		} else if row.Note != "" {
			found = append(found, "new")
		}
	}
	return strings.Join(slices.Compact(found), " ")
}

func TestAKnownDefectExcusesOnlyWhatItCauses(t *testing.T) {
	for _, c := range []struct {
		infra, zone  model.Kind
		script, want string
	}{
		{govmomiKind, deploymentZoneKind, "select =a deselect", selectorRemoval.ID},
		{govmomiKind, deploymentZoneKind, "=a", "new"},
		{govmomiKind, deploymentZoneKind, "select =a deselect +b =ab", "new"},
		{govmomiKind, deploymentZoneKind, "FailureDomainsReady:False", "new"},
		{govmomiKind, deploymentZoneKind, "select FailureDomainsReady:False =a =", staleCondition.ID},
		{govmomiKind, deploymentZoneKind, "select =a = FailureDomainsReady:False", "new"},
		{supervisorKind, zoneKind, "pause +a Paused:True resume", unpauseNotWatched.ID},
		{supervisorKind, zoneKind, "annotate +a Paused:True unannotate", "new"},
		{supervisorKind, zoneKind, "pause Paused:True resume +a", "new"},
		{supervisorKind, zoneKind, "pause annotate Paused:True resume unannotate", "new"},
		{supervisorKind, availabilityZoneKind, "+a =a +b", availabilityZonesNotWatched.ID},
		{supervisorKind, availabilityZoneKind, "+a +b =b", "new"},
		{supervisorKind, availabilityZoneKind, "+a =a annotate +b unannotate", "new"},
	} {
		if got := excuses(c.infra, c.zone, c.script); got != c.want {
			t.Errorf("%s: got %q, want %q", c.script, got, c.want)
		}
	}
}

func TestOnlyAZoneThatWentDuringADeletionExcusesIt(t *testing.T) {
	zone, machine := history.Key{Kind: deploymentZoneKind.Name, Name: "a"}, history.Key{Kind: "Machine", Namespace: "ns", Name: "m"}
	object := func(key history.Key, deleted any) history.Object {
		return history.Object{"kind": key.Kind, "spec": map[string]any{"failureDomain": "a", "clusterName": "web"}, "metadata": map[string]any{
			"namespace": key.Namespace, "name": key.Name, "deletionTimestamp": deleted,
		}}
	}
	// The Machine is marked for deletion after 20 seconds, and the record ends after 40.
	for went, want := range map[float64]string{10: "", 30: zoneReleasedEarly.ID, 50: ""} {
		view := history.NewRecord(moment(40), []history.Version{
			{Key: zone, At: moment(0), Object: object(zone, nil)}, {Key: zone, At: moment(went)}, {Key: webCluster, At: moment(0), Object: object(webCluster, "now")},
			{Key: machine, At: moment(0), Object: object(machine, nil)}, {Key: machine, At: moment(20), Object: object(machine, "now")},
		}).Latest()
		gone := judge.Absent{Choice: judge.Choice{Scope: history.Scope(webCluster)}}
		if _, rows := judge.Stuck(capv[1:], gone, view, gone.Eval(view).Rows); rows[0].Defect != want {
			t.Errorf("the zone went after %gs: got %+v", went, rows)
		}
	}
}
