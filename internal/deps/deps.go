//go:build deps

// Package deps holds the module's requirements in place until every package that uses them exists.
package deps

import (
	_ "github.com/IBM-Cloud/power-go-client/clients/instance"
	_ "github.com/IBM/networking-go-sdk/transitgatewayapisv1"
	_ "github.com/IBM/platform-services-go-sdk/resourcecontrollerv2"
	_ "github.com/IBM/vpc-go-sdk/vpcv1"
	_ "github.com/drone/envsubst/v2"
	_ "github.com/evanphx/json-patch/v5"
	_ "github.com/google/cel-go/ext"
	_ "github.com/invopop/jsonschema"
	_ "github.com/nutanix/ntnx-api-golang-clients/clustermgmt-go-client/v4/api"
	_ "github.com/nutanix/ntnx-api-golang-clients/networking-go-client/v4/api"
	_ "github.com/nutanix/ntnx-api-golang-clients/prism-go-client/v4/api"
	_ "github.com/nutanix/ntnx-api-golang-clients/vmm-go-client/v4/api"
	_ "github.com/onsi/ginkgo/v2"
	_ "github.com/onsi/gomega"
	_ "github.com/rogpeppe/go-internal/testscript"
	_ "github.com/spf13/cobra"
	_ "github.com/vmware/govmomi/simulator"
	_ "go.yaml.in/yaml/v3"
	_ "golang.org/x/mod/modfile"
	_ "golang.org/x/sync/errgroup"
	_ "golang.org/x/term"
	_ "sigs.k8s.io/cluster-api/exp/runtime/server"
	_ "sigs.k8s.io/cluster-api/test/infrastructure/inmemory/pkg/server/api"
	_ "sigs.k8s.io/cluster-api/test/infrastructure/inmemory/pkg/server/etcd"
	_ "sigs.k8s.io/controller-runtime/pkg/envtest"
	_ "sigs.k8s.io/kind/pkg/cluster"
	_ "sigs.k8s.io/kustomize/api/krusty"
)
