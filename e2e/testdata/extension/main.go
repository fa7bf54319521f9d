// Command extension is a runtime extension that holds back every cluster whose name its flag gives.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"net/http"
	"path/filepath"
)

const hooks = "hooks.runtime.cluster.x-k8s.io/v1alpha1"

func main() {
	port, certs, held := flag.Int("webhook-port", 9443, ""), flag.String("webhook-cert-dir", "", ""), flag.String("hold", "", "")
	flag.Parse()
	http.HandleFunc("/"+hooks+"/discovery", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"status": "Success", "handlers": [{"name": "gate", "requestHook": {"apiVersion": %q, "hook": "BeforeClusterCreate"}}]}`, hooks)
	})
	http.HandleFunc("/"+hooks+"/beforeclustercreate/gate", func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			Cluster struct{ Metadata struct{ Name string } }
		}
		if json.NewDecoder(r.Body).Decode(&request) == nil && request.Cluster.Metadata.Name == *held {
			fmt.Fprint(w, `{"status": "Success", "retryAfterSeconds": 5, "message": "held by the extension"}`)
		} else {
			fmt.Fprint(w, `{"status": "Success"}`)
		}
	})
	log.Fatal(http.ListenAndServeTLS(fmt.Sprint(":", *port), filepath.Join(*certs, "tls.crt"), filepath.Join(*certs, "tls.key"), nil))
}
