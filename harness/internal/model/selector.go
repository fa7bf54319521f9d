package model

import (
	"fmt"
	"maps"
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
)

// selector is a VSphereCluster's failureDomainSelector.
type selector struct {
	parsed labels.Selector
	// refusal is the verdict on every zone, if there is no usable selector.
	refusal *Zone
}

func (s *subject) readSelector() selector {
	raw := s.infra.Field("spec", "failureDomainSelector")
	if raw == nil {
		const fix = "set spec.failureDomainSelector on the VSphereCluster; {} selects every zone of its server"
		s.find(Finding{Reason: NoSelector, Message: "The VSphereCluster has no failureDomainSelector, so it selects no zone", Fix: fix})
		s.listDefect = SelectorRemoval
		s.condition = expectedCondition{name: "FailureDomainsReady", wrong: "False", because: "there is no selector", defect: SelectorRemoval}
		return selector{refusal: &Zone{Reason: NoSelector, Message: "the cluster has no failureDomainSelector", Fix: fix}}
	}
	parsed, err := parseSelector(raw)
	if err != nil {
		const fix = "write spec.failureDomainSelector as a label selector, with matchLabels or matchExpressions"
		s.find(Finding{Reason: InvalidSelector, Message: "The failureDomainSelector is not valid: " + err.Error(), Fix: fix})
		s.Undetermined = true
		s.unsettle("Either the API server refuses the selector, or CAPV stops at it and keeps whatever it listed before")
		return selector{refusal: &Zone{Reason: InvalidSelector, Message: "the cluster's failureDomainSelector is not valid", Fix: fix}}
	}
	return selector{parsed: parsed}
}

func parseSelector(raw any) (labels.Selector, error) {
	fields, ok := raw.(map[string]any)
	if !ok {
		return nil, fmt.Errorf("%v is not a mapping", raw)
	}
	var typed metav1.LabelSelector
	if err := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(fields, &typed, true); err != nil {
		return nil, err
	}
	return metav1.LabelSelectorAsSelector(&typed)
}

func labelsOf(o object) labels.Set {
	set := labels.Set{}
	for name, value := range o.Map("metadata", "labels") {
		set[name], _ = value.(string)
	}
	return set
}

func (sel selector) matches(zone object) bool { return sel.parsed.Matches(labelsOf(zone)) }

// mismatch is the verdict on a zone whose labels do not match. Its VSphereFailureDomain may be nil.
func (sel selector) mismatch(zone, domain object) Zone {
	own, misplaced := labelsOf(zone), labelsOf(domain)
	var unmet, has, moves []string
	requirements, _ := sel.parsed.Requirements()
	for _, r := range requirements {
		if r.Matches(own) {
			continue
		}
		unmet = append(unmet, r.String())
		if own.Has(r.Key()) {
			has = append(has, r.Key()+"="+own[r.Key()])
		} else {
			has = append(has, "no label "+r.Key())
		}
		if misplaced.Has(r.Key()) {
			moves = append(moves, quote(r.Key()+"="+misplaced[r.Key()]))
		}
	}
	both := maps.Clone(own)
	maps.Copy(both, misplaced)
	if sel.parsed.Matches(both) {
		return Zone{Reason: LabelOnWrongKind,
			Message: fmt.Sprintf("the label %s is on VSphereFailureDomain %s, but the selector is matched against the labels of the VSphereDeploymentZone", strings.Join(moves, ", "), domain.Name()),
			Fix:     fmt.Sprintf("put the label on the VSphereDeploymentZone: kubectl label --overwrite vspheredeploymentzone %s %s", quote(zone.Name()), strings.Join(moves, " "))}
	}
	return Zone{Reason: SelectorMismatch,
		Message: fmt.Sprintf("the selector asks for %s, and it has %s", strings.Join(unmet, ", "), strings.Join(has, ", ")),
		Fix:     "change the labels of the VSphereDeploymentZone, or the selector"}
}

var plainWord = regexp.MustCompile(`^\w[\w./=-]*$`)

// quote makes text one word of a shell command.
func quote(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
