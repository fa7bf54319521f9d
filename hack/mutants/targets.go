package main

// component is a pinned module, and the code in it that concerns zones.
type component struct {
	// name is that of its pin, and of its --provider.
	name, module string
	files        []file
}

// file is a Go file or a ClusterRole.
type file struct {
	path string
	// filter selects the scenarios that are meant for the file's code. What they miss, a whole suite may yet catch.
	filter string
	// whole names functions that concern zones throughout. Of those in partly, only what mentions a zone counts.
	whole, partly []string
	// resources are those whose verbs a role can lose.
	resources []string
}

const (
	govmomi    = "capv-govmomi"
	supervisor = "capv-supervisor"
	machines   = "placement"
	spread     = "capx && placement"
	role       = "config/rbac/role.yaml"
)

var components = []component{
	{name: "capv", module: "sigs.k8s.io/cluster-api-provider-vsphere", files: []file{
		{path: "controllers/vspherecluster_controller.go", filter: "capv", partly: []string{"AddClusterControllerToManager"}},
		{path: "controllers/vspherecluster_reconciler.go", filter: govmomi,
			whole: []string{"reconcileDeploymentZones", "deploymentZoneToCluster"}},
		{path: "controllers/vspheredeploymentzone_controller.go", filter: govmomi,
			whole: []string{"AddVSphereDeploymentZoneControllerToManager", "reconcileNormal", "reconcilePlacementConstraint", "reconcileDelete", "failureDomainsToDeploymentZones"}},
		{path: "controllers/vspheredeploymentzone_controller_domain.go", filter: govmomi,
			whole: []string{"reconcileFailureDomain", "reconcileTopology", "reconcileComputeCluster", "verifyFailureDomain"}},
		{path: "controllers/vspherevm_controller.go", filter: govmomi, partly: []string{"Reconcile"}},
		{path: "pkg/services/vimmachine.go", filter: govmomi,
			whole: []string{"generateOverrideFunc", "overrideNetworkDeviceSpecs", "mergeFailureDomainNetworkName", "mergeNetworkConfigurationInNetworkDeviceSpec"}},
		{path: "pkg/services/govmomi/service.go", filter: govmomi, whole: []string{"reconcileVMGroupInfo"}},
		{path: "controllers/vmware/vspherecluster_reconciler.go", filter: supervisor,
			whole: []string{"getFailureDomains", "ZoneToVSphereClusters"}, partly: []string{"reconcileNormal"}},
		{path: "pkg/services/vmoperator/vmopmachine.go", filter: supervisor,
			whole: []string{"getTopologyLabels"}, partly: []string{"ReconcileNormal", "addVolumes", "getVMLabels"}},
		{path: role, filter: govmomi, resources: []string{"vspheredeploymentzones", "vspheredeploymentzones/status", "vspherefailuredomains"}},
		{path: role, filter: supervisor, resources: []string{"zones", "availabilityzones"}},
	}},
	{name: "capx", module: "github.com/nutanix-cloud-native/cluster-api-provider-nutanix", files: []file{
		{path: "controllers/nutanixcluster_controller.go", filter: "capx",
			whole:  []string{"SetupWithManager", "mapNutanixFailureDomainToNutanixCluster", "reconcileFailureDomains", "validateFailureDomainSpec"},
			partly: []string{"reconcileNormal"}},
		{path: "controllers/nutanixfailuredomain_controller.go", filter: "capx",
			whole: []string{"SetupWithManager", "mapMachineToNutanixFailureDomain", "reconcileDelete", "reconcileNormal"}},
		{path: "controllers/nutanixmachine_controller.go", filter: "capx",
			whole: []string{"checkFailureDomainStatus", "getFailureDomainSpec", "validateFailureDomainSpec",
				"getMetroFailureDomainSpec", "getMetroSiteFailureDomainSpec", "computeMetroPlacementIndex", "metroPlacementGroupLabel", "metroPlacementGroupKey",
				"metroPlacementGroupSelector", "metroMachineGroupKeys", "storeMetroPlacementSelection", "setMetroCustomAttributes"},
			partly: []string{"validateMachineConfig", "getMachineCategoryIdentifiers"}},
		{path: "controllers/helpers.go", filter: "capx", whole: []string{"GetLegacyFailureDomainFromNutanixCluster", "getVHADomainCategory"}},
		{path: role, filter: "capx", resources: []string{"nutanixfailuredomains", "nutanixfailuredomains/status"}},
	}},
	{name: "capibm", module: "sigs.k8s.io/cluster-api-provider-ibmcloud", files: []file{
		{path: "cloud/scope/powervs/powervs_cluster.go", filter: "capibm",
			whole: []string{"ReconcileVPCSubnets", "checkVPCSubnet", "createVPCSubnet", "GetVPCSubnetID", "SetVPCSubnetStatus"}},
		{path: "cloud/scope/vpc/cluster.go", filter: "capibm", whole: []string{"getSubnetAddrPrefix"}, partly: []string{"CreateSubnet", "createPublicGateWay"}},
		{path: "cloud/scope/vpc/cluster_v2.go", filter: "capibm",
			whole: []string{"ReconcileSubnets", "buildSubnetsForZones"}, partly: []string{"createSubnet", "findOrCreatePublicGateway"}},
		{path: "cloud/scope/vpc/machine.go", filter: "capibm", partly: []string{"CreateMachine", "CreateVolume"}},
	}},
	{name: "capo", module: "sigs.k8s.io/cluster-api-provider-openstack", files: []file{
		{path: "controllers/openstackcluster_controller.go", filter: "capo", whole: []string{"SetupWithManager", "contains"}, partly: []string{"reconcileNormal"}},
		{path: "controllers/openstackmachine_controller.go", filter: "capo",
			whole:  []string{"SetupWithManager", "requeueOpenStackMachinesForUnpausedCluster", "requestsForCluster"},
			partly: []string{"openStackMachineSpecToOpenStackServerSpec", "getOrCreateMachineServer"}},
		{path: "controllers/openstackserver_controller.go", filter: "capo",
			whole: []string{"reconcileDelete", "requeueOpenStackServersForCluster"}, partly: []string{"serverToInstanceSpec"}},
		{path: "pkg/cloud/services/compute/availabilityzone.go", filter: "capo", whole: []string{"GetAvailabilityZones"}},
		{path: "pkg/cloud/services/compute/instance.go", filter: "capo",
			whole: []string{"getOrCreateVolumeBuilder", "resolveVolumeOpts", "getBlockDevices", "DeleteVolumes", "deleteVolume"}},
		{path: "pkg/cloud/services/networking/port.go", filter: "capo", whole: []string{"DeletePort", "DeleteInstanceTrunkAndPort"}},
		{path: "pkg/webhooks/openstackcluster_webhook.go", filter: "capo", partly: []string{"ValidateUpdate"}},
	}},
	{name: "capi", module: "sigs.k8s.io/cluster-api", files: []file{
		{path: "internal/controllers/cluster/cluster_controller_phases.go", filter: "capx", partly: []string{"reconcileInfrastructure"}},
		{path: "internal/controllers/machine/machine_controller_phases.go", filter: machines, partly: []string{"reconcileInfrastructure"}},
		{path: "internal/controllers/machineset/machineset_controller.go", filter: machines, partly: []string{"computeDesiredMachine"}},
		{path: "internal/controllers/machinedeployment/mdutil/util.go", filter: machines, partly: []string{"MachineTemplateUpToDate"}},
		{path: "exp/topology/desiredstate/desired_state.go", filter: "classes", partly: []string{"computeMachineDeployment"}},
		{path: "controlplane/kubeadm/internal/control_plane.go", filter: spread,
			whole: []string{"FailureDomains", "FailureDomainWithMostMachines", "NextFailureDomainForScaleUp"}},
		{path: "util/failuredomains/failure_domains.go", filter: spread, whole: []string{"Less", "PickMost", "PickFewest", "countByFailureDomain"}},
	}},
}
