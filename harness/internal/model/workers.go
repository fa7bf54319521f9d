package model

import (
	"fmt"
	"slices"
)

// worker is one failure domain that a worker pool names.
type worker struct {
	pool, domain string
	// generated pools repeat what the Cluster's topology says.
	generated bool
}

func (w *world) indexWorkers() {
	w.workers = map[ref][]worker{}
	for _, kind := range []Kind{machineDeploymentKind, machinePoolKind} {
		for _, pool := range w.list(kind, "") {
			cluster := ref{clusterKind, namespaceOf(pool), pool.Text("spec", "clusterName")}
			_, generated := pool.Label("topology." + coreGroup + "/owned")
			for _, domain := range append(domainsOf(pool.Map("spec")), domainsOf(pool.Map("spec", "template", "spec"))...) {
				w.workers[cluster] = append(w.workers[cluster], worker{kind.Name + " " + pool.Name(), domain, generated})
			}
		}
	}
}

func domainsOf(pool object) []string {
	if domain := pool.Text("failureDomain"); domain != "" {
		return []string{domain}
	}
	return texts(pool.Field("failureDomains"))
}

func (s *subject) workers() []worker {
	var workers []worker
	topology := s.cluster.Map("spec", "topology")
	for _, w := range s.world.workers[ref{clusterKind, s.Namespace, s.Name}] {
		if !w.generated || topology == nil {
			workers = append(workers, w)
		}
	}
	for _, field := range []string{"machineDeployments", "machinePools"} {
		classes := s.class.Items("spec", "workers", field)
		for _, pool := range topology.Items("workers", field) {
			domains := domainsOf(pool)
			if i := slices.IndexFunc(classes, func(c object) bool { return c.Text("class") == pool.Text("class") }); domains == nil && i >= 0 {
				domains = domainsOf(classes[i])
			}
			for _, domain := range domains {
				workers = append(workers, worker{pool: "Worker pool " + pool.Text("name"), domain: domain})
			}
		}
	}
	return workers
}

func (s *subject) checkWorkers() {
	if s.infra == nil {
		return
	}
	for _, w := range s.workers() {
		if _, listed := slices.BinarySearch(s.FailureDomains, w.domain); listed {
			continue
		}
		f := Finding{Reason: UnknownWorkerDomain, Message: fmt.Sprintf("%s names %q, which is not a failure domain of the cluster", w.pool, w.domain),
			Fix: "remove its failureDomain, or give the cluster that zone"}
		if len(s.FailureDomains) > 0 {
			f.Fix = "use one of " + some(s.FailureDomains)
		}
		switch s.rules.kind {
		case nutanixKind:
			// CAPX lists only the control plane's domains; a worker may use any in its namespace.
			if kind, name := nutanixTarget(w.domain); s.world.unread(kind) || s.world.get(kind, s.Namespace, name) != nil && !s.refused(w.domain) {
				continue
			}
		case govmomiKind:
			if s.world.get(deploymentZoneKind, "", w.domain) != nil {
				f.Message += "; CAPV will use that zone all the same"
			} else if !s.world.unread(deploymentZoneKind) {
				f.Message += "; CAPV will place its VMs as if it named none"
			}
		}
		s.find(f)
	}
}

func (s *subject) refused(name string) bool {
	return slices.ContainsFunc(s.Zones, func(z Zone) bool { return z.Name == name && z.Reason == Invalid })
}
