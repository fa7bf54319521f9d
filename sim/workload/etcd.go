package workload

import (
	"context"
	"slices"
	"sync"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"

	"github.com/capi-sim/simctl/sim/rest"
)

// etcd is the membership and the leader of a cluster's etcd, with the calls that KubeadmControlPlane makes.
type etcd struct {
	pb.UnimplementedClusterServer
	pb.UnimplementedMaintenanceServer
	server *grpc.Server

	mu sync.Mutex
	// members is in order of joining.
	members []*member
	// removed holds the IDs that a client has removed, which never come back.
	removed map[uint64]bool
	// leader is nil while there is no quorum.
	leader *member
	// term ends when the quorum is lost, and is replaced when it is back.
	term    context.Context
	endTerm context.CancelFunc
}

type member struct {
	id   uint64
	name string
	up   bool
}

func newEtcd() *etcd {
	e := &etcd{removed: map[uint64]bool{}}
	e.term, e.endTerm = context.WithCancel(context.Background())
	e.server = grpc.NewServer(grpc.UnaryInterceptor(e.intercept))
	pb.RegisterClusterServer(e.server, e)
	pb.RegisterMaintenanceServer(e.server, e)
	return e
}

// quorum returns a context that has ended if there is no quorum, and ends when it is lost.
// A cluster that has no members yet counts as having one.
func (e *etcd) quorum() context.Context {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.term
}

// start adds a member, or brings it back.
func (e *etcd) start(id uint64, name string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if m := e.member(id); m != nil {
		m.up = true
	} else if !e.removed[id] {
		e.members = append(e.members, &member{id, name, true})
	}
	e.elect()
}

// stop does nothing if there is no such member.
func (e *etcd) stop(id uint64) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if m := e.member(id); m != nil {
		m.up = false
		e.elect()
	}
}

// stopped names a member that is not up, if there is one.
func (e *etcd) stopped() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	if m := rest.First(e.members, func(m *member) bool { return !m.up }); m != nil {
		return m.name
	}
	return ""
}

func (e *etcd) member(id uint64) *member {
	return rest.First(e.members, func(m *member) bool { return m.id == id })
}

func quorate(members []*member) bool {
	down := 0
	for _, m := range members {
		if !m.up {
			down++
		}
	}
	return down == 0 || 2*down < len(members)
}

// elect keeps a leader that can lead, and otherwise chooses the oldest member that is up.
func (e *etcd) elect() {
	if !quorate(e.members) {
		e.leader = nil
		e.endTerm()
		return
	}
	if e.term.Err() != nil {
		e.term, e.endTerm = context.WithCancel(context.Background())
	}
	if e.leader == nil || !e.leader.up {
		e.leader = rest.First(e.members, func(m *member) bool { return m.up })
	}
}

// called returns the member whose pod a call was sent to, if it is up.
func (e *etcd) called(ctx context.Context) *member {
	client, _ := peer.FromContext(ctx)
	pod := client.AuthInfo.(credentials.TLSInfo).State.ServerName
	return rest.First(e.members, func(m *member) bool { return etcdComponent+"-"+m.name == pod && m.up })
}

// intercept holds the lock for each call, and lets through only those to a member that is up and has a leader.
func (e *etcd) intercept(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.called(ctx) == nil {
		// A real call would time out. Any code but Unavailable spares the client that wait, and its retries.
		return nil, status.Error(codes.FailedPrecondition, "the etcd member is not running")
	}
	if e.leader == nil {
		return nil, rpctypes.ErrGRPCNoLeader
	}
	return handle(ctx, request)
}

func (e *etcd) header(ctx context.Context) *pb.ResponseHeader {
	return &pb.ResponseHeader{ClusterId: 1, MemberId: e.called(ctx).id}
}

func (e *etcd) list() []*pb.Member {
	var list []*pb.Member
	for _, m := range e.members {
		list = append(list, &pb.Member{ID: m.id, Name: m.name})
	}
	return list
}

func (e *etcd) Status(ctx context.Context, _ *pb.StatusRequest) (*pb.StatusResponse, error) {
	return &pb.StatusResponse{Header: e.header(ctx), Leader: e.leader.id}, nil
}

func (e *etcd) Alarm(ctx context.Context, _ *pb.AlarmRequest) (*pb.AlarmResponse, error) {
	return &pb.AlarmResponse{Header: e.header(ctx)}, nil
}

func (e *etcd) MemberList(ctx context.Context, _ *pb.MemberListRequest) (*pb.MemberListResponse, error) {
	return &pb.MemberListResponse{Header: e.header(ctx), Members: e.list()}, nil
}

// MemberRemove refuses to cost the cluster its quorum, as etcd's strict reconfiguration check does.
func (e *etcd) MemberRemove(ctx context.Context, request *pb.MemberRemoveRequest) (*pb.MemberRemoveResponse, error) {
	header, m := e.header(ctx), e.member(request.ID)
	if m == nil {
		return nil, rpctypes.ErrGRPCMemberNotFound
	}
	others := slices.DeleteFunc(slices.Clone(e.members), func(other *member) bool { return other == m })
	if len(others) == 0 || !quorate(others) {
		return nil, rpctypes.ErrGRPCUnhealthy
	}
	e.members, e.removed[m.id], m.up = others, true, false
	e.elect()
	return &pb.MemberRemoveResponse{Header: header, Members: e.list()}, nil
}

func (e *etcd) MoveLeader(ctx context.Context, request *pb.MoveLeaderRequest) (*pb.MoveLeaderResponse, error) {
	if e.called(ctx) != e.leader {
		return nil, rpctypes.ErrGRPCNotLeader
	}
	m := e.member(request.TargetID)
	if m == nil || !m.up {
		return nil, rpctypes.ErrGRPCBadLeaderTransferee
	}
	e.leader = m
	return &pb.MoveLeaderResponse{Header: e.header(ctx)}, nil
}
