package vsphere

import (
	"context"
	"time"

	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/sim/vcenter"
)

func (c *site) Change(ctx context.Context, action scenario.Action) error {
	step, ok := action.(*scenario.VCenter)
	switch {
	case !ok:
		return c.NoCloud.Change(ctx, action)
	case step.DetachTag != "":
		return c.vcenter.DetachTag(ctx, step.DetachTag)
	case step.AttachTag != "":
		return c.vcenter.AttachTag(ctx, step.AttachTag)
	case step.RemovePool != "":
		return c.vcenter.RemovePool(step.RemovePool)
	case step.RestorePool != "":
		return c.vcenter.RestorePool(step.RestorePool)
	case step.DropSessions:
		c.vcenter.DropSessions()
	case step.SetUser != nil:
		c.vcenter.SetUser(step.SetUser.Name, step.SetUser.Password)
	}
	return nil
}

func (c *site) Inject(ctx context.Context, action scenario.Action) (func(), error) {
	step, ok := action.(*scenario.VCenterFault)
	if !ok {
		return c.NoCloud.Inject(ctx, action)
	}
	fault := vcenter.Fault{Outage: step.Outage, Latency: time.Duration(step.Latency), Method: step.Fail, Fail: step.Fail != ""}
	if step.Times != nil {
		fault.Times = *step.Times
	}
	return c.vcenter.Inject(fault), nil
}
