package supervisor

import (
	"cmp"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// affinity is a VirtualMachine's spec.affinity. Only its terms about zones count, since a zone has one host.
type affinity struct {
	With  rules `json:"vmAffinity"`
	Apart rules `json:"vmAntiAffinity"`
}

type rules struct {
	Required  terms `json:"requiredDuringSchedulingPreferredDuringExecution"`
	Preferred terms `json:"preferredDuringSchedulingPreferredDuringExecution"`
}

type terms []struct {
	Selector    *metav1.LabelSelector `json:"labelSelector"`
	TopologyKey string                `json:"topologyKey"`
}

// count returns how many of the members that the terms select each zone has. A selector that is not valid selects none.
func (ts terms) count(members []*member) map[string]int {
	counts := map[string]int{}
	for _, term := range ts {
		selector, err := metav1.LabelSelectorAsSelector(term.Selector)
		if err != nil || term.TopologyKey != corev1.LabelTopologyZone {
			continue
		}
		for _, m := range members {
			if m.zone != "" && selector.Matches(labels.Set(m.Labels)) {
				counts[m.zone]++
			}
		}
	}
	return counts
}

// choose returns the zone that meets the required terms and best suits the preferred ones, given the
// members that are placed. Of equals it takes the first, where DRS would weigh their load.
func (a affinity) choose(zones []string, members []*member) (string, error) {
	with, apart := a.With.Required.count(members), a.Apart.Required.count(members)
	zones = slices.DeleteFunc(zones, func(zone string) bool { return len(with) > 0 && with[zone] == 0 || apart[zone] > 0 })
	if len(zones) == 0 {
		return "", errors.New("no usable zone meets its required affinity")
	}
	with, apart = a.With.Preferred.count(members), a.Apart.Preferred.count(members)
	return slices.MinFunc(zones, func(x, y string) int { return cmp.Compare(apart[x]-with[x], apart[y]-with[y]) }), nil
}
