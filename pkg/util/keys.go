// Package util holds the labels, annotations and reasons that Carrier puts on resources.
package util

import "github.com/carrier-gs/carrier/pkg/apis/carrier"

// Labels, and the names that go with them.
const (
	// RoleLabelKey is on every game Pod, with the value GameServerLabelRoleValue.
	RoleLabelKey = carrier.GroupName + "/role"
	// GameServerLabelRoleValue is the role of a game Pod.
	GameServerLabelRoleValue = "gameserver"
	// GameServerPodLabelKey names a Pod's GameServer.
	GameServerPodLabelKey = carrier.GroupName + "/gameserver"
	// GameServerSetLabelKey names the set that owns a server or Pod.
	GameServerSetLabelKey = carrier.GroupName + "/gameserverset"
	// SquadNameLabelKey names the Squad that owns a set, server or Pod.
	SquadNameLabelKey = carrier.GroupName + "/squad"
	// GameServerHash is a hash of the Pod spec, on sets and servers.
	GameServerHash = carrier.GroupName + "/gameserver-template-hash"
	// GameServerContainerName is the container that runs the game.
	GameServerContainerName = "server"
)

// Annotations on Squads and sets.
const (
	// RevisionAnnotation is a set's place in its Squad's sequence of rollouts. The Squad carries the current one.
	RevisionAnnotation = carrier.GroupName + "/revision"
	// RevisionHistoryAnnotation lists, with commas, the earlier revisions that a set served.
	RevisionHistoryAnnotation = carrier.GroupName + "/revision-history"
	// DesiredReplicasAnnotation is the Squad's desired number when it last scaled the set.
	DesiredReplicasAnnotation = carrier.GroupName + "/desired-replicas"
	// MaxReplicasAnnotation is that number plus the surge. The set creates no server past it.
	MaxReplicasAnnotation = carrier.GroupName + "/max-replicas"
	// ScalingReplicasAnnotation is "true" on a set while its Squad scales it.
	ScalingReplicasAnnotation = carrier.GroupName + "/scaling"
	// GracefulUpdateAnnotation, "true" on a Squad, makes an update wait for each game to exit or retire,
	// even one that has no deletable gate.
	GracefulUpdateAnnotation = carrier.GroupName + "/graceful-update"
	// GameServerDeletionMetrics names the metric that fills the deletion cost of a Squad's servers.
	GameServerDeletionMetrics = carrier.GroupName + "/gs-cost-metrics-name"
	// GameServerInPlaceUpdateAnnotation is how many servers an in-place update is to bring to a set.
	GameServerInPlaceUpdateAnnotation = carrier.GroupName + "/inplace-update-threshold"
	// GameServerInPlaceUpdatedReplicasAnnotation is how many of them are done.
	GameServerInPlaceUpdatedReplicasAnnotation = carrier.GroupName + "/inplace-updated-replicas"
)

// Annotations on servers.
const (
	// GameServerDeletionCost is an int64. A scale-down takes the lowest first; absent means the largest.
	GameServerDeletionCost = carrier.GroupName + "/gs-deletion-cost"
	// GameServerInPlaceUpdatingAnnotation is "true" while a server is updated in place, and then "false".
	GameServerInPlaceUpdatingAnnotation = carrier.GroupName + "/inplace-updating"
	// GameServerDynamicPortAllocated is "true" once a server has its dynamic ports.
	GameServerDynamicPortAllocated = carrier.GroupName + "/dynamic-port-allocated"
)

// Reasons of a Squad's Progressing condition.
const (
	// NewGameServerSetReason means that a set was made for a new template.
	NewGameServerSetReason = "NewGameServerSetCreated"
	// FoundNewGSSetReason means that an existing set has the template.
	FoundNewGSSetReason = "FoundNewGameServerSet"
	// GameServerSetUpdatedReason means that the rollout has advanced.
	GameServerSetUpdatedReason = "GameServerSetUpdated"
	// NewGSSetReadyReason means that the rollout is complete.
	NewGSSetReadyReason = "NewGameServerSetReady"
	// FailedGSSetCreateReason means that the set could not be made.
	FailedGSSetCreateReason = "GameServerSetCreateError"
	// PausedDeployReason means that the Squad is paused, so progress is not judged.
	PausedDeployReason = "SquadPaused"
	// ResumedDeployReason means that the Squad was resumed, and its deadline starts again.
	ResumedDeployReason = "SquadResumed"
)

// Reasons of the Events that a rollback raises.
const (
	// RollbackDone means that the template was returned to an earlier revision.
	RollbackDone = "SquadRollback"
	// RollbackRevisionNotFound means that no set has that revision.
	RollbackRevisionNotFound = "SquadRollbackRevisionNotFound"
	// RollbackTemplateUnchanged means that the revision is the current template.
	RollbackTemplateUnchanged = "SquadRollbackTemplateUnchanged"
)
