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

func (w *World) indexWorkers() {
	w.workers = map[ref][]worker{}
	for _, kind := range []Kind{machineDeploymentKind, machinePoolKind} {
		for _, pool := range w.List(kind, "") {
			cluster := ref{clusterKind, NamespaceOf(pool), pool.Text("spec", "clusterName")}
			_, generated := pool.Label("topology." + CoreGroup + "/owned")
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

func (s *Subject) workers() []worker {
	var workers []worker
	topology := s.cluster.Map("spec", "topology")
	for _, w := range s.World.workers[ref{clusterKind, s.Namespace, s.Name}] {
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

func (s *Subject) checkWorkers() {
	if s.Infra == nil {
		return
	}
	for _, w := range s.workers() {
		if _, listed := slices.BinarySearch(s.FailureDomains, w.domain); listed {
			continue
		}
		if blanks := s.World.Blanks(w.domain); blanks != nil {
			s.Unsettle("Whether %s names a failure domain of the cluster depends on the value of %s", w.pool, Some(blanks))
			continue
		}
		f := Finding{Reason: UnknownWorkerDomain, Message: fmt.Sprintf("%s names %q, which is not a failure domain of the cluster", w.pool, w.domain),
			Fix: "remove its failureDomain, or give the cluster that zone"}
		if len(s.FailureDomains) > 0 {
			f.Fix = "use one of " + Some(s.FailureDomains)
		}
		// Moving a pool replaces its Machines, which a zone that is only unwell for now does not call for.
		if slices.ContainsFunc(s.Zones, func(z Zone) bool { return z.Name == w.domain && !z.Far }) {
			f.Fix = "see first why " + w.domain + " is left out; a change of failureDomain replaces the pool's Machines"
		}
		if s.Worker != nil {
			usable, outcome := s.Worker(w.domain)
			if f.Message += outcome; usable {
				continue
			}
		}
		s.Find(f)
	}
}
