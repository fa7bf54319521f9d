// Package vcenter is a simulated vCenter on loopback, built on govmomi's simulator. Instances are
// cheap and share no state, so every scenario can have its own.
package vcenter

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"sync"
	"sync/atomic"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/simulator/vpx"
	vapisim "github.com/vmware/govmomi/vapi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/capi-sim/simctl/internal/loopback"
	"github.com/capi-sim/simctl/sim"
)

// The login that every instance accepts.
const (
	Username = "administrator@vsphere.local"
	Password = "vcsim-Passw0rd"
)

// The release that it claims to be, 8.0 Update 3. The simulator's own, 6.5, had no cluster modules.
const version, build = "8.0.3", "24022515"

// Server is one running vCenter. Its methods may be called concurrently.
type Server struct {
	loopback.Server
	session    *sim.Session
	address    string
	thumbprint string
	dir        string

	service *simulator.Service
	tags    *tagger

	// building serialises changes to the inventory, and guards datacenters.
	building    sync.Mutex
	datacenters map[string]*datacenter

	machines *machines
	policies *policies
	modules  *modules
	// owners holds the name of a zone under the ID and the path of each object that is that zone's alone.
	owners sync.Map

	// waiting counts the calls that wait for updates.
	waiting atomic.Int64

	// powering serialises what is done to VMs behind clients' backs.
	powering sync.Mutex

	// mu guards the fields below. No lock of the simulator is taken while it is held.
	mu        sync.Mutex
	zones     map[string]*zone
	passwords map[string]string
	sessions  map[sessionID]string
}

// starting serialises the parts of govmomi's start-up that write to its package variables.
var starting sync.Mutex

// Start starts a vCenter that holds the Defaults and no zones, with its datastores in a new folder of the session's.
// The context bounds only the start.
func Start(ctx context.Context, session *sim.Session) (*Server, error) {
	listener, thumbprint, err := listen(ctx)
	if err != nil {
		return nil, fmt.Errorf("start vCenter: %w", err)
	}
	dir, err := os.MkdirTemp(session.Dir, "vcenter-")
	if err != nil {
		return nil, errors.Join(fmt.Errorf("start vCenter: %w", err), listener.Close())
	}
	s := &Server{
		session: session, address: listener.Addr().String(), thumbprint: thumbprint, dir: dir,
		datacenters: map[string]*datacenter{}, zones: map[string]*zone{},
		passwords: map[string]string{Username: Password}, sessions: map[sessionID]string{},
	}
	s.machines = newMachines(s)
	s.assemble()
	if err := s.populate(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("start vCenter: %w", err), listener.Close(), os.RemoveAll(dir))
	}
	s.registry().AddHandler(s.machines)
	s.Serve(listener, s.serve)
	s.Go(s.machines.follow)
	return s, nil
}

// assemble builds the SOAP, REST and storage policy endpoints over an empty inventory.
func (s *Server) assemble() {
	starting.Lock()
	defer starting.Unlock()
	content := vpx.ServiceContent
	about := &content.About
	about.Version, about.ApiVersion, about.Build = version, version+".0", build
	about.FullName = about.Name + " " + version + " build-" + build
	s.service = simulator.New(simulator.NewServiceInstance(simulator.NewContext(), content, vpx.RootFolder))
	registry := s.registry()
	registry.Handler = s.intercept
	registry.SessionManager().ValidLogin = s.validLogin
	// It would license each new host from a package variable, which every start writes to.
	if licenses, ok := registry.Get(types.ManagedObjectReference{Type: "LicenseAssignmentManager", Value: "LicenseAssignmentManager"}).(simulator.RegisterObject); ok {
		registry.RemoveHandler(licenses)
	}
	// The default settings are shared between instances, and NewServer writes to them.
	registry.OptionManager().Setting = []types.BaseOptionValue{&types.OptionValue{Key: "vcsim.home", Value: s.dir}}

	own := &url.URL{Scheme: "https", Host: s.address, Path: registry.Path, User: url.UserPassword(Username, Password)}
	s.service.RegisterSDK(registry)
	registry.Put(&refuser{mo.ExtensibleManagedObject{Self: refuserRef}})
	s.policies = newPolicies(s)
	s.service.RegisterSDK(s.policies.registry)
	patterns, rest := vapisim.New(own, registry)
	for _, pattern := range patterns {
		s.service.Handle(pattern, rest)
	}
	s.modules = newModules(s)

	// Only NewServer completes the routes, but its listener has no place for faults or an observer.
	s.service.Listen = &url.URL{Host: "127.0.0.1:0"}
	s.service.NewServer().Close()
	s.service.Listen = own
	registry.SessionManager().ServiceHostName = s.address
}

// maxWaitSeconds bounds a wait for updates that the client left unbounded, as the vSphere API
// allows. Clients ask again; the simulator would otherwise wait on after they have gone.
const maxWaitSeconds = 1

// intercept sees each decoded SOAP call before the simulator does.
func (s *Server) intercept(ctx *simulator.Context, method *simulator.Method) (mo.Reference, types.BaseMethodFault) {
	switch request := method.Body.(type) {
	case *types.WaitForUpdatesEx:
		if request.Options == nil {
			request.Options = &types.WaitOptions{}
		}
		if request.Options.MaxWaitSeconds == nil {
			request.Options.MaxWaitSeconds = types.NewInt32(maxWaitSeconds)
		}
	case *types.CloneVM_Task:
		s.machines.expectClone(request)
	}
	// A client without a session is left for the simulator to turn away.
	if ctx.Session != nil {
		if fault := s.admit(method); fault != nil {
			refuse(ctx, method, fault)
		}
	}
	return nil, nil
}

// Address returns host:port, the form that CAPV's spec.server takes.
func (s *Server) Address() string { return s.address }

// Thumbprint returns the SHA-1 thumbprint of the server's certificate.
func (s *Server) Thumbprint() string { return s.thumbprint }

// Close stops the server, waits for its work to end and removes its files.
func (s *Server) Close() error {
	err := s.Server.Close()
	for _, task := range s.registry().AllReference("Task") {
		task.(*simulator.Task).Wait()
	}
	return errors.Join(err, os.RemoveAll(s.dir))
}

func (s *Server) registry() *simulator.Registry { return s.service.Context.Map }

// operator returns a context in which to call the simulator directly, past faults and the
// observer. Locks are re-entrant for one context, so goroutines must not share one.
func (s *Server) operator() *simulator.Context {
	ctx := *s.service.Context
	ctx.Session = &simulator.Session{
		UserSession: types.UserSession{Key: "operator", UserName: Username},
		Registry:    simulator.NewRegistry(), Map: ctx.Map,
	}
	return &ctx
}

// locked calls f with the lock of an object held.
func (s *Server) locked(object mo.Reference, f func(*simulator.Context)) {
	ctx := s.operator()
	ctx.WithLock(object, func() { f(ctx) })
}

// runTask starts a task on an object and returns its result. Simulated tasks take milliseconds.
func (s *Server) runTask(object mo.Reference, start func(*simulator.Context) types.ManagedObjectReference) (types.AnyType, error) {
	var ref types.ManagedObjectReference
	s.locked(object, func(ctx *simulator.Context) { ref = start(ctx) })
	task := s.registry().Get(ref).(*simulator.Task)
	task.Wait()
	if failure := task.Info.Error; failure != nil {
		return nil, fmt.Errorf("%s: %s", task.Info.DescriptionId, failure.LocalizedMessage)
	}
	return task.Info.Result, nil
}
