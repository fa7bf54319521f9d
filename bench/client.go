package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/clientcmd"
)

var (
	namespaces      = schema.GroupVersionResource{Version: "v1", Resource: "namespaces"}
	zones           = schema.GroupVersionResource{Group: "topology.tanzu.vmware.com", Version: "v1alpha1", Resource: "zones"}
	clusters        = schema.GroupVersionResource{Group: "cluster.x-k8s.io", Version: "v1beta2", Resource: "clusters"}
	infrastructures = schema.GroupVersionResource{Group: "vmware.infrastructure.cluster.x-k8s.io", Version: "v1beta2", Resource: "vsphereclusters"}
)

func connect(kubeconfig string) (dynamic.Interface, error) {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return nil, err
	}
	config.QPS = -1
	return dynamic.NewForConfig(config)
}

// minimalClient is the least that a program can do to play the zone scenario.
func minimalClient(ctx context.Context, kubeconfig string) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	client, err := connect(kubeconfig)
	if err != nil {
		return err
	}
	created, err := create(ctx, client, "", "{apiVersion: v1, kind: Namespace, metadata: {generateName: client-}}")
	if err != nil {
		return err
	}
	namespace := created.GetName()
	var watches []watch.Interface
	for _, resource := range []schema.GroupVersionResource{infrastructures, clusters} {
		w, err := client.Resource(resource).Namespace(namespace).Watch(ctx, metav1.ListOptions{ResourceVersion: "0"})
		if err != nil {
			return err
		}
		watches = append(watches, w)
	}
	for _, s := range stages {
		for _, manifest := range s.create {
			if _, err := create(ctx, client, namespace, manifest); err != nil {
				return err
			}
		}
		if s.deleteZone != "" {
			if err := client.Resource(zones).Namespace(namespace).Delete(ctx, s.deleteZone, metav1.DeleteOptions{}); err != nil {
				return err
			}
		}
		for _, w := range watches {
			if err := awaitDomains(w, s.want); err != nil {
				return err
			}
		}
	}
	return nil
}

func create(ctx context.Context, client dynamic.Interface, namespace, manifest string) (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(manifest), &object.Object); err != nil {
		return nil, err
	}
	resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
	return client.Resource(resource).Namespace(namespace).Create(ctx, object, metav1.CreateOptions{})
}

func awaitDomains(w watch.Interface, want []string) error {
	for event := range w.ResultChan() {
		object, ok := event.Object.(*unstructured.Unstructured)
		if !ok {
			break
		}
		domains, _, _ := unstructured.NestedSlice(object.Object, "status", "failureDomains")
		var names []string
		for _, domain := range domains {
			fields, _ := domain.(map[string]any)
			names = append(names, fmt.Sprint(fields["name"]))
		}
		if slices.Sort(names); slices.Equal(names, want) {
			return nil
		}
	}
	return fmt.Errorf("the watch ended before the failure domains were %s", strings.Join(want, ", "))
}

// settle deletes the clusters that a trial left, and waits until that and simctl's own clean-up are over.
func settle(ctx context.Context, client dynamic.Interface) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	for idle := 0; idle < 2; idle++ {
		for _, resource := range []schema.GroupVersionResource{clusters, namespaces} {
			list, err := client.Resource(resource).List(ctx, metav1.ListOptions{})
			if err != nil {
				return fmt.Errorf("waiting for the environment to settle: %w", err)
			}
			for _, item := range list.Items {
				if item.GetDeletionTimestamp() != nil {
					idle = -1
				} else if resource == clusters {
					// One that stays is deleted again on the next pass.
					idle, _ = -1, client.Resource(clusters).Namespace(item.GetNamespace()).Delete(ctx, item.GetName(), metav1.DeleteOptions{})
				}
			}
		}
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
	}
	return nil
}
