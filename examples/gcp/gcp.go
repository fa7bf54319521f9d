// Package gcp adds Compute Engine to simctl, for the real CAPG, through simctl's public packages alone.
package gcp

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capi-sim/simctl/sim"
)

const project, region = "simulated", "europe-west4"

// Plugin is Compute Engine.
var Plugin = sim.Plugin{
	Name:     "gcp",
	Title:    "Compute Engine",
	Routes:   new(cloud).routes(),
	Kinds:    append([]string{sim.VMKind, sim.ZoneKind}, resourceKinds()...),
	Open:     open,
	Eligible: eligible,
}

// eligible is what CAPG promises: every zone of the region, up or down, unless the cluster names some.
func eligible(cluster *unstructured.Unstructured, zone sim.Zone) sim.Eligibility {
	named, _, _ := unstructured.NestedStringSlice(cluster.Object, "spec", "failureDomains")
	if len(named) > 0 && !slices.Contains(named, zone.Name) {
		return sim.Ineligible
	}
	return sim.Eligible
}

// cloud is one scenario's project. Its Region has the zones and the VMs.
type cloud struct {
	*sim.Region
	session   *sim.Session
	variables sim.Variables
	// objects holds every other resource by its path, and members the instances of each instance group.
	objects map[string]object
	members map[string][]string
}

func open(_ context.Context, session *sim.Session) (sim.Cloud, error) {
	c := &cloud{Region: sim.NewRegion(session), session: session, objects: map[string]object{}, members: map[string][]string{}}
	endpoint, err := session.Serve(sim.API{Routes: c.routes(), Authorized: hasToken})
	key, keyErr := serviceAccountKey(endpoint.URL + "/token")
	c.variables = sim.Variables{
		"GCP_PROJECT": project, "GCP_REGION": region, "GCP_ENDPOINT": endpoint.URL + apiPath, "GCP_KEY": session.Secret(key),
	}
	return c, errors.Join(err, keyErr)
}

// Variables implements sim.Cloud.
func (c *cloud) Variables() sim.Variables { return c.variables }

// RemoveZone also forgets the zone's instance groups.
func (c *cloud) RemoveZone(name string) error {
	c.session.Lock()
	defer c.session.Unlock()
	if err := c.Region.RemoveZone(name); err != nil {
		return err
	}
	maps.DeleteFunc(c.objects, func(path string, _ object) bool { return strings.Contains(path, "/zones/"+name+"/") })
	return nil
}

var privateKey = sync.OnceValues(func() (*rsa.PrivateKey, error) { return rsa.GenerateKey(rand.Reader, 2048) })

// serviceAccountKey returns a key file that is good for nothing but the simulator.
func serviceAccountKey(tokenURL string) (string, error) {
	key, err := privateKey()
	if err != nil {
		return "", err
	}
	file, err := json.Marshal(map[string]string{
		"type": "service_account", "project_id": project, "client_email": "capg@simulated.invalid", "token_uri": tokenURL,
		"private_key": string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})),
	})
	return string(file), err
}
