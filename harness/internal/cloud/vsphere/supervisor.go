package vsphere

import (
	"context"
	"errors"
	"net/url"
	"time"

	"github.com/vmware/govmomi/session"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/soap"
	"k8s.io/client-go/dynamic"

	"github.com/capi-sim/simctl/harness/internal/scenario"
	"github.com/capi-sim/simctl/sim/supervisor"
	"github.com/capi-sim/simctl/sim/vcenter"
)

// operatorUser tells the stand-in's calls from a provider's.
const operatorUser = "vm-operator"

// releaseTimeout bounds the stand-in's last writes, for when the API server has gone.
const releaseTimeout = 10 * time.Second

func (d *driver) startOperator(ctx context.Context, c *instance) error {
	kubernetes, err := dynamic.NewForConfig(c.session.Config)
	if err != nil {
		return err
	}
	if err := d.install(ctx, kubernetes); err != nil {
		return err
	}
	version, err := supervisor.ServedVersion(ctx, kubernetes)
	if err != nil {
		return err
	}
	transport := soap.NewClient(&url.URL{Scheme: "https", Host: c.vcenter.Address(), Path: vim25.Path}, false)
	transport.SetThumbprint(c.vcenter.Address(), c.vcenter.Thumbprint())
	client, err := vim25.NewClient(ctx, transport)
	if err != nil {
		return err
	}
	c.vcenter.SetUser(operatorUser, vcenter.Password)
	if err := session.NewManager(client).Login(ctx, url.UserPassword(operatorUser, vcenter.Password)); err != nil {
		return err
	}
	c.kubernetes, c.places = kubernetes, map[string]scenario.Object{}
	c.operator.Store(supervisor.Start(supervisor.Config{
		Kubernetes: kubernetes, VCenter: client, Guests: c.session.Guests, Clock: c.session.Clock, OnError: c.session.Warn, Version: version,
	}))
	return nil
}

// install runs when the first scenario opens, before there is a cluster for it to nudge.
func (d *driver) install(ctx context.Context, kubernetes dynamic.Interface) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.installed {
		return nil
	}
	err := supervisor.Install(ctx, kubernetes)
	d.installed = err == nil
	return err
}

func (c *instance) AddNamespace(ctx context.Context, name string) error {
	if c.operator.Load() == nil {
		return nil
	}
	return errors.Join(c.listNamespace(ctx, name), c.operator.Load().AddNamespace(ctx, name))
}

func (c *instance) stopOperator() error {
	if c.operator.Load() == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), releaseTimeout)
	defer cancel()
	return c.operator.Load().Close(ctx)
}
