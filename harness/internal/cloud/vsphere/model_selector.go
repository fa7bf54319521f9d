package vsphere

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/model"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// zoneSelector is a VSphereCluster's failureDomainSelector.
type zoneSelector struct {
	parsed labels.Selector
	// refusal is the verdict on every zone, if there is no usable selector.
	refusal *model.Zone
}

func (s govmomiCluster) readSelector() zoneSelector {
	raw := s.Infra.Field("spec", "failureDomainSelector")
	if raw == nil {
		const fix = "set spec.failureDomainSelector on the VSphereCluster; {} selects every zone of its server"
		s.Find(model.Finding{Reason: reasonNoSelector, Message: "The VSphereCluster has no failureDomainSelector, so it selects no zone", Fix: fix})
		defect := s.Fits(selectorRemoval, selectorWasRemoved)
		if edited := fmt.Sprint(s.Infra.Field("metadata", "generation")) != "1"; edited {
			s.ListDefect = defect
		}
		s.Condition = model.ExpectedCondition{Name: s.condition(), Wrong: "False", Because: "there is no selector", Defect: defect}
		return zoneSelector{refusal: &model.Zone{Reason: reasonNoSelector, Message: "the cluster has no failureDomainSelector", Fix: fix}}
	}
	parsed, err := parseSelector(raw)
	if err != nil {
		const fix = "write spec.failureDomainSelector as a label selector, with matchLabels or matchExpressions"
		s.Find(model.Finding{Reason: reasonInvalidSelector, Message: "The failureDomainSelector is not valid: " + err.Error(), Fix: fix})
		s.Undetermined = true
		s.Unsettle("Either the API server refuses the selector, or CAPV stops at it and keeps whatever it listed before")
		return zoneSelector{refusal: &model.Zone{Reason: reasonInvalidSelector, Message: "the cluster's failureDomainSelector is not valid", Fix: fix}}
	}
	return zoneSelector{parsed: parsed}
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

func labelsOf(o history.Object) labels.Set {
	set := labels.Set{}
	for name, value := range o.Map("metadata", "labels") {
		set[name], _ = value.(string)
	}
	return set
}

func (sel zoneSelector) matches(zone history.Object) bool { return sel.parsed.Matches(labelsOf(zone)) }

// mismatch is the verdict on a zone whose labels do not match. Its VSphereFailureDomain may be nil.
func (sel zoneSelector) mismatch(zone, domain history.Object) model.Zone {
	own, misplaced := labelsOf(zone), labelsOf(domain)
	var unmet, has, moves []string
	overwrites := false
	requirements, _ := sel.parsed.Requirements()
	for _, r := range requirements {
		if r.Matches(own) {
			continue
		}
		unmet = append(unmet, r.String())
		if own.Has(r.Key()) {
			has, overwrites = append(has, r.Key()+"="+own[r.Key()]), true
		} else {
			has = append(has, "no label "+r.Key())
		}
		if misplaced.Has(r.Key()) {
			moves = append(moves, shellescape.Quote(r.Key()+"="+misplaced[r.Key()]))
		}
	}
	both := maps.Clone(own)
	maps.Copy(both, misplaced)
	if sel.parsed.Matches(both) {
		care := ""
		if overwrites {
			care = ", unless other clusters select it by its present value"
		}
		return model.Zone{Reason: reasonLabelOnWrongKind, Unintended: true,
			Message: fmt.Sprintf("the label %s is on VSphereFailureDomain %s, but the selector is matched against the labels of the VSphereDeploymentZone", strings.Join(moves, ", "), domain.Name()),
			Fix:     fmt.Sprintf("put the label on the VSphereDeploymentZone%s: kubectl label --overwrite vspheredeploymentzone %s %s", care, shellescape.Quote(zone.Name()), strings.Join(moves, " "))}
	}
	if sel.parsed.Matches(sel.respelt(own)) {
		return model.Zone{Reason: reasonSelectorMismatch, Unintended: true,
			Message: fmt.Sprintf("the selector asks for %s, and its labels %s differ from that only in spelling", strings.Join(unmet, ", "), own),
			Fix:     "spell the labels of the VSphereDeploymentZone as the selector does"}
	}
	return model.Zone{Reason: reasonSelectorMismatch,
		Message: fmt.Sprintf("the selector asks for %s, and it has %s", strings.Join(unmet, ", "), strings.Join(has, ", ")),
		Fix:     "if the cluster should use it, change the selector or the labels of the VSphereDeploymentZone"}
}

// respelt adds to some labels those that the selector asks for and they nearly have. A value may differ only in case,
// since the names of sites are often a letter apart.
func (sel zoneSelector) respelt(own labels.Set) labels.Set {
	meant := maps.Clone(own)
	requirements, _ := sel.parsed.Requirements()
	for _, r := range requirements {
		key := cmp.Or(yamlfile.NearMiss(r.Key(), slices.Collect(maps.Keys(own))), r.Key())
		if r.Matches(own) || !own.Has(key) {
			continue
		}
		meant[r.Key()] = own[key]
		for _, value := range r.ValuesUnsorted() {
			if strings.EqualFold(value, own[key]) {
				meant[r.Key()] = value
			}
		}
	}
	return meant
}
