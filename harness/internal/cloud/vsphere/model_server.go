package vsphere

import (
	"fmt"
	"net"
	"strings"

	"github.com/capi-sim/simctl/harness/internal/model"
)

// serverParts is the parts of a spec.server. CAPV compares the whole text; the parts only explain a near miss.
type serverParts struct{ scheme, host, port, path string }

func parseServer(text string) serverParts {
	var s serverParts
	rest := strings.ToLower(strings.TrimSpace(text))
	if scheme, after, found := strings.Cut(rest, "://"); found {
		s.scheme, rest = scheme, after
	}
	if i := strings.Index(rest, "/"); i >= 0 {
		rest, s.path = rest[:i], rest[i:]
	}
	if host, port, err := net.SplitHostPort(rest); err == nil {
		rest, s.port = host, port
	}
	s.host = strings.TrimSuffix(strings.Trim(rest, "[]"), ".")
	return s
}

// otherServer is the verdict on a zone whose server is not the cluster's.
func otherServer(zoneServer, clusterServer string) model.Zone {
	verdict := model.Zone{Reason: reasonOtherServer,
		Message: fmt.Sprintf("its server is %q, and the cluster's is %q", zoneServer, clusterServer),
		Fix:     "if they are one vCenter, write spec.server the same way on both"}
	if parts := nearMiss(parseServer(zoneServer), parseServer(clusterServer)); parts != "" {
		verdict.Reason = reasonServerNearMiss
		verdict.Message += "; they differ only in " + parts + ", but CAPV compares them as text"
		verdict.Fix = fmt.Sprintf("set spec.server of the VSphereDeploymentZone to exactly %q, unless other clusters spell it as the zone does", clusterServer)
	}
	return verdict
}

// nearMiss names what differs between two spellings of one host, or nothing if the hosts differ.
func nearMiss(a, b serverParts) string {
	var parts []string
	if a.host != b.host {
		short, long := min(a.host, b.host), max(a.host, b.host)
		if strings.Contains(short, ".") || !strings.HasPrefix(long, short+".") {
			return ""
		}
		parts = append(parts, "the domain")
	}
	if a.scheme != b.scheme {
		parts = append(parts, "the scheme")
	}
	if a.port != b.port {
		parts = append(parts, "the port")
	}
	if a.path != b.path {
		parts = append(parts, "the path")
	}
	if parts == nil {
		return "case, spaces or a final dot"
	}
	return strings.Join(parts, " and ")
}
