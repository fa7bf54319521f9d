package model

// Reason is the stable name of a verdict, a finding or a difference.
type Reason string

// Why a zone is included.
const (
	Selected             Reason = "Selected"
	ReadinessUnknown     Reason = "ReadinessUnknown"
	FailureDomainMissing Reason = "FailureDomainMissing"
	NoResourcePool       Reason = "NoResourcePool"
	WorkersOnly          Reason = "WorkersOnly"
	Inline               Reason = "Inline"
)

// Why a zone is left out. MarkedForDeletion also marks one that is included all the same.
const (
	NoSelector        Reason = "NoSelector"
	InvalidSelector   Reason = "InvalidSelector"
	SelectorMismatch  Reason = "SelectorMismatch"
	LabelOnWrongKind  Reason = "LabelOnWrongKind"
	OtherServer       Reason = "OtherServer"
	ServerNearMiss    Reason = "ServerNearMiss"
	NotReady          Reason = "NotReady"
	OtherNamespace    Reason = "OtherNamespace"
	MarkedForDeletion Reason = "MarkedForDeletion"
	GateOff           Reason = "GateOff"
	GateOn            Reason = "GateOn"
	NotReferenced     Reason = "NotReferenced"
	NotFound          Reason = "NotFound"
	Invalid           Reason = "Invalid"
)

// Findings about a cluster, beside those that a zone's reason names.
const (
	NoZones               Reason = "NoZones"
	NoMatch               Reason = "NoMatch"
	AllZonesUnready       Reason = "AllZonesUnready"
	NoControlPlaneDomain  Reason = "NoControlPlaneDomain"
	ProvisioningBlocked   Reason = "ProvisioningBlocked"
	NotProvisioned        Reason = "NotProvisioned"
	Paused                Reason = "Paused"
	Deleting              Reason = "Deleting"
	InfrastructureMissing Reason = "InfrastructureMissing"
	ClassNotFound         Reason = "ClassNotFound"
	UnknownWorkerDomain   Reason = "UnknownWorkerDomain"
	ConflictingFields     Reason = "ConflictingFields"
	InfrastructureNotMade Reason = "InfrastructureNotMade"
	UnknownRegion         Reason = "UnknownRegion"
	UnknownSubnetZone     Reason = "UnknownSubnetZone"
	DuplicateSubnet       Reason = "DuplicateSubnet"
	SubnetNameShared      Reason = "SubnetNameShared"
	CIDRIgnored           Reason = "CIDRIgnored"
)

// How recorded status differs.
const (
	DomainsDiffer      Reason = "DomainsDiffer"
	ClusterDisagrees   Reason = "ClusterDisagrees"
	ControlPlaneFlag   Reason = "ControlPlaneFlag"
	ConditionDisagrees Reason = "ConditionDisagrees"
)

// Defect is a defect or surprise in a pinned release.
type Defect struct {
	// ID never changes.
	ID      string `json:"id"`
	Summary string `json:"summary"`
}

// The known defects that objects can show.
var (
	StaleCondition = &Defect{"stale-failure-domains-condition",
		"CAPV v1.16.1 leaves FailureDomainsReady, and so Ready, False after the last selected zone has gone"}
	SelectorRemoval = &Defect{"selector-removal-keeps-domains",
		"CAPV v1.16.1 keeps the old failure domains and their condition when the selector is removed; use a selector that matches nothing"}
	UnpauseNotWatched = &Defect{"unpause-not-watched",
		"CAPV v1.16.1 in supervisor mode does not notice that a Cluster was unpaused; any write to the VSphereCluster cures it"}
	AvailabilityZonesNotWatched = &Defect{"availability-zones-not-watched",
		"CAPV v1.16.1 does not watch AvailabilityZones; any write to the VSphereCluster cures it"}
	DeletingZoneOffered = &Defect{"deleting-zone-still-offered",
		"CAPV v1.16.1 offers a VSphereDeploymentZone that is marked for deletion"}
	DanglingZonePublished = &Defect{"dangling-zone-published",
		"CAPV v1.16.1 publishes a zone whose VSphereFailureDomain is missing"}
	UnreadyZonesSilent = &Defect{"all-zones-unready-is-silent",
		"CAPV v1.16.1 gives no warning when every selected zone is unready"}
	PlacementNeedsPool = &Defect{"placement-needs-resource-pool",
		"CAPV v1.16.1 places a VM by the zone's resource pool, not by its compute cluster"}
	ValidationNotRetried = &Defect{"prism-error-not-retried",
		"CAPX v1.10.3 drops a failure domain when a call to Prism Central fails, and does not try again; any write to the NutanixCluster cures it"}
	SubnetAdopted = &Defect{"subnet-adopted-across-vpcs",
		"CAPIBM v0.14.0 adopts any subnet of the same name, even in another VPC"}
	SubnetCIDRIgnored = &Defect{"subnet-cidr-ignored",
		"CAPIBM v0.14.0 ignores vpcSubnets[].cidr"}
)
