package kustomize

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/capi-sim/simctl/harness/internal/yamlfile"
)

// batchSize is how many parts kustomize gets at a time. It compares each object with every other, so its work grows with the square of this.
const batchSize = 100

// referrers are the kinds in which kustomize updates the names of other objects, by its default configuration.
var referrers = strings.Fields(`APIService ClusterRole ClusterRoleBinding CronJob DaemonSet Deployment HorizontalPodAutoscaler Ingress Job
	MutatingWebhookConfiguration Node PersistentVolume PersistentVolumeClaim Pod PodTemplate ReplicaSet ReplicationController Role RoleBinding
	Service ServiceAccount StatefulSet StorageClass ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration`)

// splitLists makes a list of each item of a list, so that batches can take them apart.
func splitLists(documents []document) (split []document) {
	for _, d := range documents {
		kind, items := yamlfile.Child(d.root, "kind"), yamlfile.Child(d.root, "items")
		if kind == nil || !strings.HasSuffix(kind.Value, "List") || items == nil || items.Kind != yaml.SequenceNode {
			split = append(split, d)
			continue
		}
		for _, item := range items.Content {
			items.Content = []*yaml.Node{item}
			text, _ := yaml.Marshal(d.root) // It came from YAML.
			split = append(split, document{append(text, "---\n"...), item})
		}
	}
	return split
}

// unit is a child, no larger than a batch, of a part that is. A batch has it or lacks it.
type unit struct {
	parent *part
	index  int
}

func (u unit) part() *part { return u.parent.children[u.index] }

func (t *tree) isLarge(p *part) bool { return p.size > batchSize && !t.indivisible }

func (t *tree) units(p *part, seen map[*part]bool) (units []unit) {
	if !t.isLarge(p) || seen[p] {
		return nil
	}
	seen[p] = true
	for i, child := range p.children {
		if t.isLarge(child) {
			units = append(units, t.units(child, seen)...)
		} else {
			units = append(units, unit{p, i})
		}
	}
	return units
}

// inBatches builds the units a few at a time. Those that others may depend on are in every batch, and must come out the same
// in each. It reports false if they do not, if an object comes out twice, or if a batch fails.
func (t *tree) inBatches(root *part) ([]object, bool) {
	shared, rest, objects, err := t.buildShared(t.units(root, map[*part]bool{}))
	if err != nil {
		return nil, false
	}
	common, built := map[string][]byte{}, map[string]bool{}
	for _, o := range objects {
		common[o.id] = o.text
	}
	for len(rest) > 0 {
		n := 0
		for size := 0; n < len(rest) && size < max(batchSize, len(common)); n++ {
			size += rest[n].part().size
		}
		batch, err := t.run(t.diskWith(slices.Concat(shared, rest[:n])))
		same := 0
		for _, o := range batch {
			switch {
			case bytes.Equal(common[o.id], o.text):
				same++
			case built[o.id]:
				return nil, false
			default:
				built[o.id], objects = true, append(objects, o)
			}
		}
		if rest = rest[n:]; err != nil || same != len(common) {
			return nil, false
		}
	}
	return objects, true
}

var word = regexp.MustCompile(`[\w.-]+`)

// buildShared builds the units that may refer to others, with those whose names are in any file that this reads, such as a patch.
func (t *tree) buildShared(units []unit) (shared, rest []unit, objects []object, err error) {
	mentioned := map[string]bool{}
	isMentioned := func(name string) bool {
		return !slices.ContainsFunc(word.FindAllString(name, -1), func(w string) bool { return !mentioned[w] })
	}
	for first := true; ; first = false {
		before := len(shared)
		units = slices.DeleteFunc(units, func(u unit) bool {
			needed := u.part().refers || slices.ContainsFunc(u.part().names, isMentioned)
			if needed {
				shared = append(shared, u)
			}
			return needed
		})
		if !first && len(shared) == before {
			return shared, units, objects, err
		}
		d := t.diskWith(shared)
		if objects, err = t.run(d); len(units) > 0 {
			for _, w := range word.FindAll(bytes.Join(d.served, []byte(" ")), -1) {
				mentioned[string(w)] = true
			}
		}
	}
}

// textWith returns a part's file with only some of its children, or false if it is to be read as it is.
func (t *tree) textWith(p *part, chosen map[unit]bool) (text []byte, replaced bool) {
	var resources []string
	for i, child := range p.children {
		switch {
		case t.isLarge(p) && !t.isLarge(child) && !chosen[unit{p, i}]:
		case p.kustomization != nil:
			resources = append(resources, p.kustomization.Resources[i])
		default:
			text = append(text, child.document...)
		}
	}
	if p.kustomization != nil {
		return modern(*p.kustomization, resources), true
	}
	return text, t.isLarge(p)
}

func (t *tree) diskWith(units []unit) *disk {
	chosen := map[unit]bool{}
	for _, u := range units {
		chosen[u] = true
	}
	return &disk{replace: func(path string) ([]byte, bool) {
		if p := t.files[path]; p != nil {
			return t.textWith(p, chosen)
		}
		return nil, false
	}}
}
