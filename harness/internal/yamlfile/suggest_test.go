package yamlfile

import "testing"

func TestNearMiss(t *testing.T) {
	names := []string{"web", "zone-1", "zone-a", "rack-a-pool", "us-east-1a", "zone-east", "NAMESPACE"}
	for word, want := range map[string]string{
		"wbe": "web", "Web": "web", "webb": "web", "eb": "web", "zoen-1": "zone-1", "zone1": "zone-1", "zone_a": "zone-a", "NAMESPCE": "NAMESPACE",
		"web": "", "web2": "", "db": "", "zone-2": "", "zone-12": "", "zone-b": "", "rack-b-pool": "", "us-east-1b": "", "zone-west": "", "NAME": "", "": "",
	} {
		if got := NearMiss(word, names); got != want {
			t.Errorf("%q: got %q, want %q", word, got, want)
		}
	}
}
