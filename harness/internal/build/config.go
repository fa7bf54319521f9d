package build

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/drone/envsubst/v2"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/capi-sim/simctl/harness/internal/kustomize"
)

// configFormat changes whenever the cached form of Config does.
const configFormat = "1"

// Config is what a manager's kustomize config ships.
type Config struct {
	Digest string `json:"-"`
	// Namespace, ServiceAccount, Args and Env are those of its Deployment.
	Namespace, ServiceAccount string
	Args                      []string
	Env                       map[string]string
	// Objects are the rest, without those that only a pod or cert-manager would use.
	Objects []Object
}

// Object is one rendered object. It stays JSON because most runs never install it.
type Object struct {
	Kind, Name string
	JSON       json.RawMessage
}

// ExtensionKind is that of the object which registers a runtime extension.
const ExtensionKind = "ExtensionConfig"

// WithExtension returns the config with an object that registers its manager as a runtime extension, which installing completes.
func (c *Config) WithExtension(name string) *Config {
	out := *c
	text := fmt.Appendf(nil, `{"apiVersion": "runtime.cluster.x-k8s.io/v1beta2", "kind": %q, "metadata": {"name": %q}}`, ExtensionKind, name)
	out.Objects, out.Digest = append(slices.Clip(c.Objects), Object{Kind: ExtensionKind, Name: name, JSON: text}), Digest(c.Digest, string(text))
	return &out
}

func renderConfig(dir string, variables map[string]string) (*Config, error) {
	text, _, err := kustomize.Build(dir, kustomize.AnyFolder)
	if err != nil {
		return nil, err
	}
	substituted, err := envsubst.Eval(string(text), func(name string) string { return variables[name] })
	if err != nil {
		return nil, fmt.Errorf("substituting variables: %w", err)
	}
	objects, err := split([]byte(substituted))
	if err != nil {
		return nil, err
	}
	config := &Config{}
	for _, object := range objects {
		switch object.Kind {
		case "Deployment":
			if err := config.readDeployment(object); err != nil {
				return nil, err
			}
		case "Certificate", "Issuer", "Service", "ServiceMonitor":
		default:
			config.Objects = append(config.Objects, object)
		}
	}
	if config.ServiceAccount == "" {
		return nil, errors.New("it has no Deployment to take the manager's arguments and ServiceAccount from")
	}
	return config, nil
}

// readDeployment takes the container named manager, as clusterctl does, or else the first.
func (c *Config) readDeployment(object Object) error {
	var deployment appsv1.Deployment
	if err := json.Unmarshal(object.JSON, &deployment); err != nil {
		return fmt.Errorf("reading Deployment %s: %w", object.Name, err)
	}
	pod := deployment.Spec.Template.Spec
	i := slices.IndexFunc(pod.Containers, func(c corev1.Container) bool { return c.Name == "manager" })
	if len(pod.Containers) == 0 || i < 0 && c.ServiceAccount != "" {
		return nil
	}
	container := pod.Containers[max(i, 0)]
	c.Namespace, c.ServiceAccount = cmp.Or(deployment.Namespace, "default"), cmp.Or(pod.ServiceAccountName, "default")
	c.Args = slices.Concat(container.Command[min(1, len(container.Command)):], container.Args)
	fields := map[string]string{
		"metadata.namespace": c.Namespace, "metadata.name": deployment.Name, "spec.serviceAccountName": c.ServiceAccount,
		"metadata.uid": "00000000-0000-0000-0000-000000000000",
	}
	c.Env = map[string]string{}
	for _, v := range container.Env {
		if v.ValueFrom == nil {
			c.Env[v.Name] = v.Value
		} else if v.ValueFrom.FieldRef != nil {
			c.Env[v.Name] = fields[v.ValueFrom.FieldRef.FieldPath]
		}
	}
	return nil
}

func split(text []byte) ([]Object, error) {
	var objects []Object
	reader := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(text)))
	for {
		document, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, err
		}
		data, err := yaml.YAMLToJSON(document)
		if err != nil {
			return nil, err
		}
		var header metav1.PartialObjectMetadata
		if err := json.Unmarshal(data, &header); err != nil {
			return nil, err
		}
		if header.Kind != "" {
			objects = append(objects, Object{Kind: header.Kind, Name: header.Name, JSON: data})
		}
	}
}

// CRDKind is the kind of a custom resource definition.
const CRDKind = "CustomResourceDefinition"

// readCRDs reads the CRDs in a file, or in the YAML files of a folder.
func readCRDs(path string) ([]Object, error) {
	files := []string{path}
	if entries, err := os.ReadDir(path); err == nil {
		files = nil
		for _, entry := range entries {
			if name := entry.Name(); strings.HasSuffix(name, ".yaml") || strings.HasSuffix(name, ".yml") {
				files = append(files, filepath.Join(path, name))
			}
		}
	}
	var crds []Object
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		objects, err := split(text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		crds = append(crds, slices.DeleteFunc(objects, func(o Object) bool { return o.Kind != CRDKind })...)
	}
	if len(crds) == 0 {
		return nil, fmt.Errorf("%s holds no CustomResourceDefinition", path)
	}
	return crds, nil
}
