package cloud_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capi-sim/simctl/harness/internal/cloud"
	"github.com/capi-sim/simctl/harness/internal/cloud/builtin"
	"github.com/capi-sim/simctl/harness/internal/cloud/cloudtest"
	"github.com/capi-sim/simctl/harness/internal/history"
	"github.com/capi-sim/simctl/harness/internal/model"
	"github.com/capi-sim/simctl/harness/internal/run/steps"
	"github.com/capi-sim/simctl/harness/internal/yamlfile"
	"github.com/capi-sim/simctl/internal/pki"
	"github.com/capi-sim/simctl/sim"
	"github.com/capi-sim/simctl/sim/rest"
)

// toy makes a resource of the kind that a call names.
type toy struct {
	*sim.Region
	url string
}

func (c *toy) Variables() sim.Variables { return sim.Variables{"URL": c.url, "SIZE": 3} }

func (c *toy) routes() []rest.Route {
	return []rest.Route{{Name: "Make", Pattern: "POST /{kind}", Handle: func(r *rest.Request) (rest.Reply, error) {
		if r.PathValue("kind") == "panic" {
			panic("a bug")
		}
		c.Add(sim.Resource{Kind: r.PathValue("kind"), Name: "disk", Fields: map[string]any{"size": 8}})
		return rest.Reply{}, nil
	}}}
}

func toyPlugin() sim.Plugin {
	return sim.Plugin{
		Name: "toy", Routes: new(toy).routes(), Kinds: []string{"CloudDisk"}, Hosts: []string{"toy.invalid"},
		Open: func(_ context.Context, session *sim.Session) (sim.Cloud, error) {
			c := &toy{Region: sim.NewRegion(session)}
			endpoint, err := session.Serve(sim.API{Routes: c.routes()})
			c.url = endpoint.URL
			return c, err
		},
		Eligible: func(cluster *unstructured.Unstructured, zone sim.Zone) sim.Eligibility {
			return map[string]sim.Eligibility{cluster.GetName(): sim.Eligible, "workers": sim.WorkersOnly}[zone.Object.GetLabels()["for"]]
		},
	}
}

func register(t *testing.T, p sim.Plugin) *cloud.Plugin {
	t.Helper()
	plugin, err := cloud.External(p, steps.Vocabulary, builtin.Clouds)
	if err != nil {
		t.Fatal(err)
	}
	return plugin
}

func TestBadPlugins(t *testing.T) {
	for want, spoil := range map[string]func(*sim.Plugin){
		"cannot name a cloud":         func(p *sim.Plugin) { p.Name = "My Cloud" },
		`"vsphere" already names`:     func(p *sim.Plugin) { p.Name = "vsphere" },
		`"outage" already names`:      func(p *sim.Plugin) { p.Name = "outage" },
		"has no Open":                 func(p *sim.Plugin) { p.Open = nil },
		"taken for one of Kubernetes": func(p *sim.Plugin) { p.Kinds = []string{"Secret"} },
	} {
		p := toyPlugin()
		spoil(&p)
		if _, err := cloud.External(p, steps.Vocabulary, builtin.Clouds); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}

	p := toyPlugin()
	p.Open = func(context.Context, *sim.Session) (sim.Cloud, error) { return struct{ sim.Cloud }{&toy{}}, nil }
	d := &cloud.Definition{Plugin: register(t, p)}
	if _, err := d.Plugin.Start(t.Context(), d.Driver(nil), &sim.Session{}, cloud.Recording{History: &history.History{}}); err == nil || !strings.Contains(err.Error(), "sim.Inventory") {
		t.Errorf("a cloud that cannot show its resources gave %v", err)
	}
}

func TestACloudIsServedAndRecorded(t *testing.T) {
	if why := cloud.ByHostName(); why != "" {
		t.Skip(why)
	}
	d := &cloud.Definition{Plugin: register(t, toyPlugin())}
	driver, roots := d.Driver(nil), x509.NewCertPool()
	var earlier, h history.History
	cloudtest.Start(t, d.Plugin, driver, "earlier", &earlier)
	c := cloudtest.Start(t, d.Plugin, driver, "latest", &h)
	if c.Variables["SIZE"] != int64(3) {
		t.Errorf("an object cannot hold %T", c.Variables["SIZE"])
	}

	authority, _ := pki.CloudAuthority()
	roots.AppendCertsFromPEM(authority.Cert)
	client := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	response, err := client.Post(c.Variables.Text("${URL}/CloudDisk"), "", nil)
	if err != nil {
		t.Fatal(err)
	}
	_ = response.Body.Close()
	for _, kind := range []string{"CloudDisk", "CloudUnlisted", "panic"} {
		driver.Handler("toy.invalid").ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "https://toy.invalid/"+kind, nil))
	}

	view := h.Record().Latest()
	var disks []string
	for _, disk := range view.List(history.Scope{Kind: "CloudDisk"}) {
		disks = append(disks, fmt.Sprint(disk.Name(), " ", disk["size"]))
	}
	if !slices.Equal(disks, []string{"disk 8", "disk#2 8"}) || len(view.Events(history.Call)) != 4 || len(view.Events(history.Gap)) != 2 {
		t.Errorf("recorded %q and %v", disks, h.Record().Events)
	}
	if driver.Handler("other.invalid") != nil || len(earlier.Record().Events) > 0 {
		t.Error("a call went to the wrong cloud")
	}
}

const toyDefinition = `apiVersion: simctl/v1
kind: Provider
name: toy
source: {module: example.test/toy, version: v1.0.0}
cloud: toy
zone: {objects: [{apiVersion: sites.example/v1, kind: Site, metadata: {name: "${NAME}"}}]}
cluster: [{apiVersion: toy.example/v7, kind: ToyCluster, metadata: {name: "${NAME}"}, spec: {sites: "${ZONES}"}}]
`

func parse(t *testing.T, text string, clouds ...*cloud.Plugin) (*cloud.Definition, yamlfile.Problems) {
	t.Helper()
	documents, problems := yamlfile.Parse("toy.yaml", []byte(text), yamlfile.Authored)
	if problems != nil {
		t.Fatal(problems)
	}
	return cloud.Parse(documents[0], clouds)
}

func TestEligibleIsAModelInARunAndInItsRecord(t *testing.T) {
	plugin := register(t, toyPlugin())
	d, problems := parse(t, toyDefinition, plugin)
	saved, err := cloud.Judging([]*cloud.Plugin{plugin}, d.Recorded())
	if problems != nil || err != nil {
		t.Fatal(problems, err)
	}
	object := func(apiVersion, kind, namespace, name, label string) map[string]any {
		return map[string]any{"apiVersion": apiVersion, "kind": kind, "metadata": map[string]any{"namespace": namespace, "name": name, "labels": map[string]any{"for": label}}}
	}
	objects := []map[string]any{object("toy.example/v7", "ToyCluster", "a", "web", "")}
	for _, site := range [][3]string{{"a", "own", "web"}, {"a", "spare", "workers"}, {"a", "other", "db"}, {"b", "far", "web"}} {
		objects = append(objects, object("sites.example/v1", "Site", site[0], site[1], site[2]))
	}
	for _, m := range []model.Model{d.Model, saved.Model} {
		var got []string
		for _, zone := range model.Explain(model.Input{Model: m, Objects: objects})[0].Zones {
			got = append(got, fmt.Sprint(zone.Name, " ", zone.Included, zone.ControlPlane))
		}
		if want := []string{"other false false", "own true true", "spare true false"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if g := d.Generator(); g == nil || g.Choice != "sites" || !g.ByName {
		t.Errorf("explore would get %+v", g)
	}
	if _, err := cloud.Judging(builtin.Clouds, d.Recorded()); err == nil {
		t.Error("a simctl without the cloud would judge its record by fewer rules")
	}
}

func TestOtherManagers(t *testing.T) {
	plugin := register(t, toyPlugin())
	d, problems := parse(t, toyDefinition+`managers:
  - {name: ipam, source: {module: example.test/ipam, version: v1.0.0}, env: {API_TOKEN: hush}}
  - {name: hooks, main: hooks, kustomize: hooks/config}`, plugin)
	if problems != nil {
		t.Fatal(problems)
	}
	if got := fmt.Sprint(d.Managers(false), d.Of("ipam").Family, " ", d.Of("hooks").Family, d.Secrets()); got != "[capi toy ipam hooks]ipam toy[hush]" {
		t.Errorf("got %s", got)
	}
	for text, want := range map[string]string{
		"managers: [{name: toy, main: a, kustomize: b}]":                                                     "two managers are named",
		"managers: [{name: capi, main: a, kustomize: b}]":                                                    "core component",
		"managers: [{name: again}]":                                                                          "would be the provider's own manager",
		"managers: [{name: x, source: {module: example.test/x}}]":                                            "not a module at an exact version",
		"managers: [{name: x, main: a, kustomize: ../b}]":                                                    "stays inside its folder",
		"managers: [{name: x, main: a, kustomize: b, env: {KUBECONFIG: x}}]":                                 "remove KUBECONFIG",
		"managers: [{name: x, source: {module: example.test/x, version: v1.0.0, modFile: none.mod}}]":        "none.mod: no such file",
		"managers: [{name: x, source: {module: example.test/x, version: v1.0.0, modFile: ../../../go.mod}}]": "does not require example.test/x",
		"clusterSpec: {topology: {}}":                                                                        "addCluster sets topology",
	} {
		if _, problems := parse(t, toyDefinition+text, plugin); len(problems) != 1 || problems[0].At.Line != 8 || !strings.Contains(problems[0].Message, want) {
			t.Errorf("%s: got %v, want %q", text, problems, want)
		}
	}
}
