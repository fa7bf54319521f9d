package e2e_test

import (
	"context"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

const oneMachine = `apiVersion: simctl/v1
kind: Scenario
name: one-machine
provider: capv-govmomi
steps:
  - addZones: {names: [one]}
  - addCluster: {name: web, selector: {}, controlPlane: {replicas: 1}}
  - expect: {cluster: web, machines: {zones: {one: 1}}, within: 60s}
`

// No scenario of the catalogue sees these faults.
var _ = Describe("explore, on a checkout with a seeded fault,", Label("explore", "seeded", "periodic"), Ordered, ContinueOnFailure, Serial, func() {
	var checkout string
	BeforeAll(func(ctx context.Context) {
		checkout = checkOutPin(ctx, "capv", capvModule, "v1.16.1")
	})
	const service = "pkg/services/govmomi/service.go"
	insert := func(file, before, code string) {
		GinkgoHelper()
		editFile(filepath.Join(checkout, file), before, code+"\n"+before)
	}
	// finds returns the one scenario that explore writes, which must be red on the fault and green on the pin.
	finds := func(ctx context.Context, args ...string) string {
		GinkgoHelper()
		artifacts := GinkgoT().TempDir()
		output := simctl(ctx, append([]string{"explore", "--provider", "capv=" + checkout, "--artifacts", artifacts}, args...)...).exits(1)
		files, _ := filepath.Glob(filepath.Join(artifacts, "*.yaml"))
		Expect(files).To(HaveLen(1), output)
		simctl(ctx, "run", files[0], "--provider", "capv="+checkout).exits(1)
		simctl(ctx, "run", files[0]).exits(0)
		return readFile(files[0])
	}

	It("finds by crashes that a VM is disowned if its clone was not recorded", func(ctx context.Context) {
		insert(service, "// At this point we know the VM exists, so it needs to be updated.", `
			const provisioned = "VirtualMachineProvisioned"
			if reason := conditions.GetReason(vmCtx.VSphereVM, provisioned); reason == "NotOurs" || reason == "" && vmCtx.VSphereVM.Spec.BiosUUID == "" {
				conditions.Set(vmCtx.VSphereVM, metav1.Condition{Type: provisioned, Status: metav1.ConditionFalse, Reason: "NotOurs"})
				return vm, errors.New("a VM that this controller did not clone is in the way")
			}`)
		Expect(finds(ctx, "--by", "crashes", writeFile("one.yaml", oneMachine), "--runs", "4")).To(ContainSubstring("CloneVM_Task"))
	})

	It("finds by roads that a zone never recovers from a missing folder", func(ctx context.Context) {
		insert("controllers/vspheredeploymentzone_controller.go", "placementConstraint := deploymentZoneCtx", `
			if conditions.GetReason(deploymentZoneCtx.VSphereDeploymentZone, "PlacementConstraintReady") == "FolderNotFound" {
				return errors.New("the folder was not found")
			}`)
		Expect(finds(ctx, "--by", "roads", "--env", "capv-govmomi", "--runs", "25")).To(ContainSubstring("spec.placementConstraint.folder"))
	})

	// About one sequence in twenty deletes Machines while a zone is cut off, and the last of these four is one.
	It("finds by Machines that a VM is left behind if its host cannot be reached", func(ctx context.Context) {
		insert(service, "if inFlight, err := reconcileInFlightTask(ctx, vmCtx); err != nil || inFlight {\n\t\treturn reconcile.Result{}", `
			if task := getTask(ctx, vmCtx); task != nil && task.Info.Error != nil && task.Info.DescriptionId != "VirtualMachine.clone" {
				vm.State = services.VirtualMachineStateNotFound
				return reconcile.Result{}, vm, nil
			}`)
		Expect(finds(ctx, "--by", "machines", "--env", "capv-govmomi", "--seed", "13", "--runs", "4")).To(ContainSubstring("disconnected: true"))
	})
})
