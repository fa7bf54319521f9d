package vcenter

import (
	"context"
	"strings"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"
)

// refuser answers a call with a task that fails. Providers treat that otherwise than a call that fails.
type refuser struct{ mo.ExtensibleManagedObject }

var refuserRef = types.ManagedObjectReference{Type: "Refuser", Value: "refuser"}

type refusedTask struct{}

// refuse hands a call to the refuser, whose method the simulator then finds by name.
func refuse(ctx *simulator.Context, method *simulator.Method, fault types.BaseMethodFault) {
	task := simulator.CreateTask(method.This, strings.TrimSuffix(method.Name, "_Task"), func(*simulator.Task) (types.AnyType, types.BaseMethodFault) {
		return nil, fault
	})
	ctx.Context, method.This = context.WithValue(ctx.Context, refusedTask{}, task), refuserRef
}

func (*refuser) run(ctx *simulator.Context) types.ManagedObjectReference {
	return ctx.Value(refusedTask{}).(*simulator.Task).Run(ctx)
}

func (r *refuser) CloneVMTask(ctx *simulator.Context, _ *types.CloneVM_Task) soap.HasFault {
	return &methods.CloneVM_TaskBody{Res: &types.CloneVM_TaskResponse{Returnval: r.run(ctx)}}
}

func (r *refuser) CreateVMTask(ctx *simulator.Context, _ *types.CreateVM_Task) soap.HasFault {
	return &methods.CreateVM_TaskBody{Res: &types.CreateVM_TaskResponse{Returnval: r.run(ctx)}}
}

func (r *refuser) PowerOnVMTask(ctx *simulator.Context, _ *types.PowerOnVM_Task) soap.HasFault {
	return &methods.PowerOnVM_TaskBody{Res: &types.PowerOnVM_TaskResponse{Returnval: r.run(ctx)}}
}

func (r *refuser) PowerOffVMTask(ctx *simulator.Context, _ *types.PowerOffVM_Task) soap.HasFault {
	return &methods.PowerOffVM_TaskBody{Res: &types.PowerOffVM_TaskResponse{Returnval: r.run(ctx)}}
}

func (r *refuser) ReconfigVMTask(ctx *simulator.Context, _ *types.ReconfigVM_Task) soap.HasFault {
	return &methods.ReconfigVM_TaskBody{Res: &types.ReconfigVM_TaskResponse{Returnval: r.run(ctx)}}
}

func (r *refuser) DestroyTask(ctx *simulator.Context, _ *types.Destroy_Task) soap.HasFault {
	return &methods.Destroy_TaskBody{Res: &types.Destroy_TaskResponse{Returnval: r.run(ctx)}}
}
