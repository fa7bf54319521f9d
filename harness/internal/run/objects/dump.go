package objects

import (
	"cmp"
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capi-sim/simctl/harness/internal/capi"
	"github.com/capi-sim/simctl/harness/internal/history"
)

// dumpTimeout keeps a struggling API server from holding up the report.
const dumpTimeout = 15 * time.Second

// Dump returns the objects for a scenario's artifacts: those recorded and, if it went wrong, the Events of its namespaces.
// If it had Machines, it adds all their custom objects, such as infrastructure machines and bootstrap configs.
func (s *Store) Dump(record *history.Record, whole bool) (objects []map[string]any, err error) {
	recorded := record.Latest()
	for _, object := range recorded.All() {
		objects = append(objects, object)
	}
	if !whole {
		return objects, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), dumpTimeout)
	defer cancel()
	resources, err := s.Client.Resources(ctx)
	seen, machines := map[string]bool{}, record.OfKind(capi.MachineKind) != nil
	for _, r := range resources {
		// The preferred version comes first.
		if name := r.GroupResource().String(); r.Namespaced && !seen[name] && (!r.BuiltIn() && machines || name == "events") {
			seen[name] = true
			for _, namespace := range s.Namespaces {
				list, problem := s.Client.For(r, namespace).List(ctx, metav1.ListOptions{})
				if err = cmp.Or(err, problem); problem != nil {
					continue
				}
				for _, item := range list.Items {
					if item.SetManagedFields(nil); recorded.Get(history.Object(item.Object).Key()) == nil {
						objects = append(objects, item.Object)
					}
				}
			}
		}
	}
	return objects, err
}
