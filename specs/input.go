package specs

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strconv"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/cluster-api/test/framework"
	"sigs.k8s.io/cluster-api/test/framework/clusterctl"
)

const (
	polling = "2s"
	// scaleName stands for the cluster's name in the YAML that the scale spec gives its hook.
	scaleName = "scale-cluster-name-placeholder"
)

// waits are the intervals that the specs ask for.
var waits = []string{
	"cluster", "control-plane", "control-plane-upgrade", "controllers", "delete-cluster", "machine-deleted", "machine-deployment-upgrade",
	"machine-pool-nodes", "machine-pool-upgrade", "machine-provisioned", "machine-remediation", "machine-upgrade", "machines", "nodes-ready", "worker-nodes",
}

type (
	namespaceHook = func(proxy framework.ClusterProxy, namespace string)
	scaleHook     = func(proxy framework.ClusterProxy, namespace, name string, class, cluster []byte) ([]byte, []byte)
)

// fields points into a spec's input. The inputs have no type in common, only these names.
type fields struct {
	config                      **clusterctl.E2EConfig
	clusterctlConfig, artifacts *string
	proxy                       *framework.ClusterProxy
	provider                    **string
	postNamespace               *namespaceHook
	// Only some specs have these.
	postScale       *scaleHook
	skipConformance *bool
	extension       *string
}

func fieldsOf[Input any](input *Input) (f fields, err error) {
	v := reflect.ValueOf(input).Elem()
	if v.Kind() != reflect.Struct {
		return f, fmt.Errorf("the input is a %s, and no struct", v.Type())
	}
	_ = point(&f.postScale, v, "PostScaleClusterNamespaceCreated")
	_ = point(&f.skipConformance, v, "SkipConformanceTests")
	_ = point(&f.extension, v, "ExtensionServiceName")
	err = errors.Join(
		point(&f.config, v, "E2EConfig"), point(&f.clusterctlConfig, v, "ClusterctlConfigPath"), point(&f.artifacts, v, "ArtifactFolder"),
		point(&f.proxy, v, "BootstrapClusterProxy"), point(&f.provider, v, "InfrastructureProvider"), point(&f.postNamespace, v, "PostNamespaceCreated"),
	)
	return f, err
}

func point[T any](pointer **T, input reflect.Value, name string) error {
	if field := input.FieldByName(name); field.IsValid() {
		*pointer, _ = field.Addr().Interface().(*T)
	}
	if *pointer == nil {
		return fmt.Errorf("%s has no field %s of the type %s", input.Type(), name, reflect.TypeFor[T]())
	}
	return nil
}

// check says why a spec with an input cannot run.
func check[Input any](input Input) (fields, error) {
	f, err := fieldsOf(&input)
	switch {
	case err != nil:
	case f.skipConformance != nil && !*f.skipConformance:
		err = errors.New("the conformance tests need Docker and real Pods; set SkipConformanceTests")
	case f.extension != nil && *f.extension != "":
		err = errors.New("there is no Pod to serve a runtime extension; remove ExtensionServiceName")
	}
	return f, err
}

// fill completes an input that check has accepted.
func fill[Input any](input Input, r *run) Input {
	f, _ := fieldsOf(&input)
	config := &clusterctl.E2EConfig{Variables: r.Variables, Intervals: map[string][]string{}}
	for _, wait := range waits {
		config.Intervals["default/wait-"+wait] = []string{r.Within.String(), polling}
	}
	if r.Kubeconfig == "" {
		must(errors.New("there is no kubeconfig, and the spec would use yours"))
	}
	scheme := runtime.NewScheme()
	framework.TryAddDefaultSchemes(scheme)
	*f.config, *f.clusterctlConfig, *f.artifacts, *f.provider = config, r.ClusterctlConfig, r.artifacts, &r.InfrastructureProvider
	*f.proxy = framework.NewClusterProxy("simctl", r.Kubeconfig, scheme)

	own := *f.postNamespace
	*f.postNamespace = func(proxy framework.ClusterProxy, namespace string) {
		if must(r.call("Adopt", namespace, nil)); own != nil {
			own(proxy, namespace)
		}
	}
	if f.postScale != nil {
		*f.postScale = r.beforeEachCluster(*f.postScale)
	}
	return input
}

// beforeEachCluster gives each cluster of the scale spec, which renders its template only once, an endpoint of its own.
func (r *run) beforeEachCluster(own scaleHook) scaleHook {
	first := regexp.MustCompile(`\b` + regexp.QuoteMeta(r.Variables["CONTROL_PLANE_ENDPOINT_PORT"]) + `\b`)
	return func(proxy framework.ClusterProxy, namespace, name string, class, cluster []byte) ([]byte, []byte) {
		var port int
		must(r.call("Adopt", namespace, nil))
		must(r.call("Reserve", nothing{}, &port))
		cluster = first.ReplaceAll(cluster, []byte(strconv.Itoa(port)))
		// The spec names only the Cluster, and takes the rest of the flavor, such as a Secret, for part of the class.
		if class = bytes.ReplaceAll(class, []byte(scaleName), []byte(name)); own != nil {
			return own(proxy, namespace, name, class, cluster)
		}
		return class, cluster
	}
}
