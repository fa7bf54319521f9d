package vcenter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/capi-sim/simctl/sim"
)

const (
	// These are the categories of the tags that mark regions and zones.
	regionCategory, zoneCategory = "k8s-region", "k8s-zone"
	stretchedCluster             = "stretched"
)

// ZoneSpec asks for a zone.
type ZoneSpec struct {
	// Name names the zone and its tag.
	Name string
	// Datacenter is created on first use. Empty means the default one.
	Datacenter string
	// HostGroup makes the zone a group of hosts, in a compute cluster that all such zones of the
	// datacenter share. Otherwise the zone is a compute cluster.
	HostGroup bool
	// Untagged creates the zone's tag without attaching it.
	Untagged bool
}

// Zone says where a zone is.
type Zone struct {
	Name string
	Placement
	// Region is the tag on the zone's datacenter or, for a host-group zone, on its compute cluster.
	Region string
	// HostGroup and VMGroup are tied by an affinity rule. They are empty unless the zone is a host group.
	HostGroup, VMGroup string
	// The managed object IDs of the compute cluster, the pool, the folder, the datastore and the network.
	ClusterID, PoolID, FolderID, DatastoreID, NetworkID string
}

type zone struct {
	Zone
	spec    ZoneSpec
	cluster *simulator.ClusterComputeResource
	host    *simulator.HostSystem
	// state is guarded by Server.mu.
	state sim.ZoneState
	// tagged is the object that the zone's tag belongs on.
	tagged types.ManagedObjectReference
	// pool and PoolID change when the pool is restored, and are guarded by Server.building.
	pool types.ManagedObjectReference
}

// AddZone creates a zone with a resource pool and its tags. Asking again for the same zone returns it as it is.
func (s *Server) AddZone(ctx context.Context, spec ZoneSpec) (Zone, error) {
	spec.Datacenter = cmp.Or(spec.Datacenter, defaultDatacenter)
	if err := errors.Join(checkName(spec.Name), checkName(spec.Datacenter)); err != nil {
		return Zone{}, err
	}
	s.building.Lock()
	defer s.building.Unlock()
	if z, err := s.zone(spec.Name); err == nil {
		if z.spec.Datacenter != spec.Datacenter || z.spec.HostGroup != spec.HostGroup {
			return Zone{}, fmt.Errorf("zone %s already exists in another form, at %s", spec.Name, z.ComputeCluster)
		}
		return z.Zone, nil
	}
	z, err := s.buildZone(ctx, spec)
	if err != nil {
		return Zone{}, fmt.Errorf("add zone %s: %w", spec.Name, err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.zones[spec.Name] = z
	return z.Zone, nil
}

// checkName refuses what cannot be one element of an inventory path and of a file's path.
func checkName(name string) error {
	if name == "" || name == "." || name == ".." || strings.ContainsAny(name, `/\%*?[]`) {
		return fmt.Errorf("%q cannot name a vCenter object", name)
	}
	return nil
}

func (s *Server) buildZone(ctx context.Context, spec ZoneSpec) (*zone, error) {
	dc, err := s.ensureDatacenter(spec.Datacenter)
	if err != nil {
		return nil, err
	}
	z := &zone{spec: spec, Zone: Zone{Name: spec.Name}}
	region := dc.Self
	if spec.HostGroup {
		if err := s.buildHostGroup(z, dc); err != nil {
			return nil, err
		}
		region, z.Region = z.cluster.Self, spec.Datacenter+"-"+stretchedCluster
	} else {
		// The suffix keeps zones' names apart from those of the other clusters.
		if z.cluster, err = s.addCluster(dc, spec.Name+"-cluster"); err != nil {
			return nil, err
		}
		if z.host, err = s.addHost(z.cluster, spec.Name); err != nil {
			return nil, err
		}
		z.tagged, z.Region = z.cluster.Self, spec.Datacenter+"-region"
	}
	z.pool = s.addPool(z.cluster, spec.Name)
	z.Placement = placement(spec.Datacenter, z.cluster.Name, spec.Name)
	z.ClusterID, z.PoolID = z.cluster.Self.Value, z.pool.Value
	s.own(z, z.host.Self.Value, z.PoolID, z.ResourcePool)
	if spec.HostGroup {
		s.own(z, z.VMGroup)
	} else {
		s.own(z, z.ClusterID, z.ComputeCluster, z.cluster.ResourcePool.Value)
	}
	if err := s.dedicate(z, dc); err != nil {
		return nil, err
	}
	if err := s.tags.set(ctx, tag{regionCategory, z.Region}, region, true); err != nil {
		return nil, err
	}
	return z, s.tags.set(ctx, tag{zoneCategory, spec.Name}, z.tagged, !spec.Untagged)
}

// own notes that the objects with these IDs and paths are a zone's alone.
func (s *Server) own(z *zone, names ...string) {
	for _, name := range names {
		s.owners.Store(name, z.Name)
	}
}

// dedicate gives a zone its own datastore, with its policies, and its own folder and network. The shared ones can still be used in it.
func (s *Server) dedicate(z *zone, dc *datacenter) error {
	z.Datastore = path.Join(z.Datacenter, "datastore", z.Name+"-datastore")
	z.Folder = path.Join(z.Datacenter, "vm", z.Name+"-"+folderName)
	z.Network = path.Join(z.Datacenter, "network", z.Name+"-network")

	// The shared datastore is the parent, and none of its VMs has a name like this.
	dir := filepath.Join(s.dir, "."+z.host.Self.Value)
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	datastore, err := s.mount(z.host, path.Base(z.Datastore), dir)
	// A VM that is given all of the zone but its pool then runs in the wrong place, and does not just fail.
	if err == nil && dc.outside != nil {
		_, err = s.mount(dc.outside, path.Base(z.Datastore), dir)
	}
	if err != nil {
		return err
	}
	s.policies.add(z.Name+"-storage", datastore)
	s.policies.add(zonalPolicy, datastore)
	folder, err := s.addFolder(dc, path.Base(z.Folder))
	if err != nil {
		return err
	}
	z.FolderID, z.DatastoreID, z.NetworkID = folder.Self.Value, datastore.Value, s.addNetwork(dc, z.host, path.Base(z.Network)).Value
	s.own(z, z.Datastore, z.DatastoreID, z.Folder, z.FolderID, z.Network, z.NetworkID)
	return nil
}

func (s *Server) buildHostGroup(z *zone, dc *datacenter) (err error) {
	if dc.stretched == nil {
		if dc.stretched, err = s.addCluster(dc, stretchedCluster); err != nil {
			return err
		}
	}
	z.cluster, z.HostGroup, z.VMGroup = dc.stretched, z.Name+"-hosts", z.Name+"-vms"
	if z.host, err = s.addHost(z.cluster, z.Name); err != nil {
		return err
	}
	z.tagged = z.host.Self
	add := types.ArrayUpdateSpec{Operation: types.ArrayUpdateOperationAdd}
	change := &types.ClusterConfigSpecEx{
		GroupSpec: []types.ClusterGroupSpec{
			{ArrayUpdateSpec: add, Info: &types.ClusterHostGroup{
				ClusterGroupInfo: types.ClusterGroupInfo{Name: z.HostGroup}, Host: []types.ManagedObjectReference{z.tagged},
			}},
			{ArrayUpdateSpec: add, Info: &types.ClusterVmGroup{ClusterGroupInfo: types.ClusterGroupInfo{Name: z.VMGroup}}},
		},
		RulesSpec: []types.ClusterRuleSpec{{ArrayUpdateSpec: add, Info: &types.ClusterVmHostRuleInfo{
			ClusterRuleInfo: types.ClusterRuleInfo{Name: z.Name, Enabled: types.NewBool(true), Mandatory: types.NewBool(false)},
			VmGroupName:     z.VMGroup, AffineHostGroupName: z.HostGroup,
		}}},
	}
	_, err = s.runTask(z.cluster, func(ctx *simulator.Context) types.ManagedObjectReference {
		body := z.cluster.ReconfigureComputeResourceTask(ctx, &types.ReconfigureComputeResource_Task{Spec: change, Modify: true})
		return body.(*methods.ReconfigureComputeResource_TaskBody).Res.Returnval
	})
	return err
}

func (s *Server) zone(name string) (*zone, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if z := s.zones[name]; z != nil {
		return z, nil
	}
	return nil, fmt.Errorf("vCenter has no zone %q", name)
}

// withZone calls change with the inventory locked.
func (s *Server) withZone(name string, change func(*zone) error) error {
	s.building.Lock()
	defer s.building.Unlock()
	z, err := s.zone(name)
	if err != nil {
		return err
	}
	return change(z)
}

// AttachTag puts a zone's tag on its compute cluster or hosts.
func (s *Server) AttachTag(ctx context.Context, zoneName string) error {
	return s.withZone(zoneName, func(z *zone) error { return s.tags.set(ctx, tag{zoneCategory, z.Name}, z.tagged, true) })
}

// DetachTag takes a zone's tag off its compute cluster or hosts.
func (s *Server) DetachTag(ctx context.Context, zoneName string) error {
	return s.withZone(zoneName, func(z *zone) error { return s.tags.set(ctx, tag{zoneCategory, z.Name}, z.tagged, false) })
}

// RemovePool destroys a zone's resource pool, if it has one. Its VMs move to the cluster's root pool.
func (s *Server) RemovePool(zoneName string) error {
	return s.withZone(zoneName, func(z *zone) error {
		pool, ok := s.registry().Get(z.pool).(*simulator.ResourcePool)
		if !ok {
			return nil
		}
		_, err := s.runTask(pool, func(ctx *simulator.Context) types.ManagedObjectReference {
			return pool.DestroyTask(ctx, &types.Destroy_Task{This: pool.Self}).(*methods.Destroy_TaskBody).Res.Returnval
		})
		return err
	})
}

// RestorePool gives a zone whose pool was removed a new one, with the same path and another ID.
func (s *Server) RestorePool(zoneName string) error {
	return s.withZone(zoneName, func(z *zone) error {
		if s.registry().Get(z.pool) == nil {
			z.pool = s.addPool(z.cluster, z.Name)
			z.PoolID = z.pool.Value
			s.own(z, z.PoolID)
		}
		return nil
	})
}
