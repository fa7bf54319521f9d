package env

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/capi-sim/simctl/harness/internal/build"
	"github.com/capi-sim/simctl/harness/internal/env/kube"
	"github.com/capi-sim/simctl/harness/internal/result"
)

// extraKey stands for Spec.Extra among the installed configs.
const extraKey = ""

// webhookName is the host at which the API server calls a manager's webhooks.
// The gateway forwards it, so what etcd stores holds no port and can be saved.
func webhookName(manager string) string { return manager + ".webhook.invalid" }

func (e *Environment) webhookAddress() string { return cmp.Or(e.webhookHost, "127.0.0.1") }

func hasWebhooks(config *build.Config) bool {
	return slices.ContainsFunc(config.Objects, func(o build.Object) bool {
		return strings.HasSuffix(o.Kind, "WebhookConfiguration") || o.Kind == build.ExtensionKind
	})
}

// install applies the configs that the API server does not have yet, and waits until it serves all their kinds.
func (e *Environment) install(ctx context.Context, specs []ManagerSpec) error {
	var objects []*unstructured.Unstructured
	var crds []string
	add := func(manager, digest string, list []build.Object) error {
		for _, item := range list {
			if item.Kind == build.CRDKind {
				crds = append(crds, item.Name)
			}
			if e.installed[manager] == digest {
				continue
			}
			object := &unstructured.Unstructured{}
			if err := object.UnmarshalJSON(item.JSON); err != nil {
				return fmt.Errorf("reading %s %s: %w", item.Kind, item.Name, err)
			}
			objects = append(objects, object)
			e.redirectWebhooks(manager, object)
		}
		return nil
	}
	if err := add(extraKey, "extra", e.spec.Extra); err != nil {
		return err
	}
	for _, spec := range specs {
		if err := add(spec.Name, spec.Config.Digest, spec.Config.Objects); err != nil {
			return err
		}
	}

	first := func(o *unstructured.Unstructured) bool {
		return o.GetKind() == "Namespace" || o.GetKind() == build.CRDKind
	}
	// Webhooks come last, since no manager is there yet to answer them.
	last := func(o *unstructured.Unstructured) bool { return strings.HasSuffix(o.GetKind(), "WebhookConfiguration") }
	if err := e.apply(ctx, objects, first); err != nil {
		return err
	}
	if err := await(ctx, "the API server to serve the CRDs", func(ctx context.Context) error { return e.Client.Serves(ctx, crds) }); err != nil {
		return err
	}
	if err := e.apply(ctx, objects, func(o *unstructured.Unstructured) bool { return !first(o) && !last(o) }); err != nil {
		return err
	}
	if err := e.apply(ctx, objects, last); err != nil {
		return err
	}
	if len(objects) > 0 {
		if err := await(ctx, "kube-controller-manager to aggregate the ClusterRoles", e.aggregated); err != nil {
			return err
		}
	}
	e.markInstalled(specs)
	return nil
}

func (e *Environment) markInstalled(specs []ManagerSpec) {
	e.installed[extraKey] = "extra"
	for _, spec := range specs {
		e.installed[spec.Name] = spec.Config.Digest
	}
}

func (e *Environment) apply(ctx context.Context, objects []*unstructured.Unstructured, chosen func(*unstructured.Unstructured) bool) error {
	applies, ctx := errgroup.WithContext(ctx)
	applies.SetLimit(4)
	for _, object := range objects {
		if !chosen(object) {
			continue
		}
		applies.Go(func() error {
			resource, err := e.Client.Resolve(ctx, object.GetAPIVersion(), object.GetKind())
			if err == nil {
				_, err = e.Client.For(resource, object.GetNamespace()).Apply(ctx, object.GetName(), object, metav1.ApplyOptions{FieldManager: kube.FieldManager, Force: true})
			}
			if err == nil {
				return nil
			}
			err = fmt.Errorf("installing %s %s: %w", object.GetKind(), object.GetName(), err)
			if kube.Refused(err) {
				return result.Blamed(result.BlameProvider, err)
			}
			return err
		})
	}
	return applies.Wait()
}

// redirectWebhooks points the webhooks of an object at the manager's process,
// and trusts its certificate, as a Service and cert-manager would.
func (e *Environment) redirectWebhooks(manager string, object *unstructured.Unstructured) {
	if manager == extraKey {
		// No process serves another project's conversion webhook.
		if object.GetKind() == build.CRDKind {
			unstructured.RemoveNestedField(object.Object, "spec", "conversion")
		}
		return
	}
	host := webhookName(manager)
	if e.webhookHost != "" {
		host = net.JoinHostPort(e.webhookHost, e.find(manager).webhook.String())
	}
	webhooks, _ := object.Object["webhooks"].([]any)
	if conversion, found, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "conversion", "webhook"); found {
		webhooks = append(webhooks, conversion)
	}
	if object.GetKind() == build.ExtensionKind {
		// No webhook is there yet to give it the selector of every namespace, and no Secret has its authority.
		spec := map[string]any{"namespaceSelector": map[string]any{}}
		shipped, _ := object.Object["spec"].(map[string]any)
		maps.Copy(spec, shipped)
		object.Object["spec"], webhooks = spec, append(webhooks, spec)
		unstructured.RemoveNestedField(object.Object, "metadata", "annotations", "runtime.cluster.x-k8s.io/inject-ca-from-secret")
	}
	for _, item := range webhooks {
		if webhook, ok := item.(map[string]any); ok {
			path, _, _ := unstructured.NestedString(webhook, "clientConfig", "service", "path")
			webhook["clientConfig"] = map[string]any{"url": "https://" + host + path, "caBundle": base64.StdEncoding.EncodeToString(e.authority.Cert)}
		}
	}
	if _, aggregates := object.Object["aggregationRule"]; aggregates {
		// The rules are the aggregation controller's to write.
		delete(object.Object, "rules")
	}
}

// aggregated checks that each aggregating ClusterRole has exactly the rules of the roles that it selects.
func (e *Environment) aggregated(ctx context.Context) error {
	roles, err := e.Client.RBAC.ClusterRoles().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, role := range roles.Items {
		if role.AggregationRule == nil {
			continue
		}
		var want []rbacv1.PolicyRule
		for _, selector := range role.AggregationRule.ClusterRoleSelectors {
			matcher, err := metav1.LabelSelectorAsSelector(&selector)
			if err != nil {
				return err
			}
			for _, other := range roles.Items {
				if other.Name != role.Name && matcher.Matches(labels.Set(other.Labels)) {
					want = append(want, other.Rules...)
				}
			}
		}
		if !slices.Equal(ruleSet(want), ruleSet(role.Rules)) {
			return fmt.Errorf("ClusterRole %s does not have the rules that it aggregates", role.Name)
		}
	}
	return nil
}

func ruleSet(rules []rbacv1.PolicyRule) []string {
	texts := make([]string, len(rules))
	for i := range rules {
		texts[i] = rules[i].String()
	}
	slices.Sort(texts)
	return slices.Compact(texts)
}

// AwaitCRD waits until the API server serves a CRD.
func (e *Environment) AwaitCRD(ctx context.Context, name string) error {
	return await(ctx, "the API server to serve "+name, func(ctx context.Context) error { return e.Client.Serves(ctx, []string{name}) })
}
