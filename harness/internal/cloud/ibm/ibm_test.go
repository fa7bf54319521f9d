package ibm

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/capi-sim/simctl/harness/internal/cloud/cloudtest"
	"github.com/capi-sim/simctl/harness/internal/history"
)

func TestScenariosShareTheAccountButNotTheirHistories(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	d := New(nil, nil)
	var first, second history.History
	one, two := cloudtest.Start(t, Plugin, d, "one", &first), cloudtest.Start(t, Plugin, d, "two", &second)
	latest := func(h *history.History) history.View {
		record, _ := h.Snapshot()
		return record.Latest()
	}

	// The subnet without a CIDR comes first, and must not take the other's.
	step := &AddVPC{Name: "net", Subnets: []Subnet{
		{Name: "any", Zone: "eu-es-3"},
		{Name: "fixed", Zone: "eu-es-3", CIDR: addressPrefix(2).Addr().String() + "/24"},
	}}
	check(step.Perform(t.Context(), one.Simulator))
	one.Sync()
	two.Sync()
	if own, other := subnetsOf(latest(&first)), subnetsOf(latest(&second)); len(own) != 2 || !own[0].Preexisting || len(other) != 0 {
		t.Errorf("recorded %v and %v", own, other)
	}

	const host = "eu-es.iaas.cloud.ibm.com"
	for range 2 {
		d.Handler(host).ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "https://"+host+"/v1/keys", nil))
	}
	if warnings := latest(&second).Events(history.Gap); len(warnings) != 1 {
		t.Errorf("an unknown route, called twice, gave warnings %v", warnings)
	}
	if d.Handler("other.invalid") != nil {
		t.Error("the driver answers for a host that is not IBM Cloud's")
	}

	check(one.Close())
	check(step.Perform(t.Context(), two.Simulator))
}
