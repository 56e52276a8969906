//go:build linux

package cluster

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// PodHook steers the simulated kubelet. It is given a Pod as it is stored, and
// the status that a healthy kubelet would report next, which it may edit.
// Returning false leaves the Pod alone, and keeps a deleted one terminating.
//
// It is called, concurrently, each time a Pod changes, and always with an
// unedited status: an edit lasts for as long as the hook repeats it. The
// exception is a Failed or Succeeded phase, which is final.
type PodHook func(pod *corev1.Pod, status *corev1.PodStatus) (write bool)

// SetPodHook replaces a namespace's hook, or removes it if hook is nil, and
// has the kubelet look at that namespace's Pods again.
func (s *Simulated) SetPodHook(namespace string, hook PodHook) {
	s.kubelet.hooks.Store(namespace, hook)
	s.kubelet.enqueueIndexed(namespaceIndex, namespace)
}

// Reject edits a status to that of a Pod which the kubelet would not admit,
// for a reason such as "OutOfcpu".
func Reject(status *corev1.PodStatus, reason string) {
	*status = corev1.PodStatus{
		Phase:              corev1.PodFailed,
		Reason:             reason,
		Message:            "Pod was rejected: " + reason,
		StartTime:          status.StartTime,
		QOSClass:           status.QOSClass,
		ObservedGeneration: status.ObservedGeneration,
	}
}

// FailImagePull edits a status so that a container waits with ErrImagePull.
func FailImagePull(status *corev1.PodStatus, container string) {
	found := ContainerStatus(status, container)
	if found == nil || found.State.Running == nil {
		return
	}
	found.State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{
		Reason:  "ErrImagePull",
		Message: fmt.Sprintf("image %q was not found", found.Image),
	}}
	found.Ready, found.Started = false, new(false)
	found.ImageID, found.ContainerID = "", ""
	if previous := found.LastTerminationState.Terminated; previous != nil {
		// The replacement never started, so it does not count as a restart.
		found.ContainerID = previous.ContainerID
		found.RestartCount--
	} else {
		status.Phase = corev1.PodPending
	}
	for i := range status.Conditions {
		condition := &status.Conditions[i]
		if condition.Type == corev1.PodReady || condition.Type == corev1.ContainersReady {
			condition.Status, condition.Reason = corev1.ConditionFalse, "ContainersNotReady"
		}
	}
}

// ContainerStatus points into status at a container or an init container, so
// that a hook can edit it. It is nil if there is none of that name.
func ContainerStatus(status *corev1.PodStatus, container string) *corev1.ContainerStatus {
	for _, list := range [][]corev1.ContainerStatus{status.ContainerStatuses, status.InitContainerStatuses} {
		if i := slices.IndexFunc(list, func(s corev1.ContainerStatus) bool { return s.Name == container }); i >= 0 {
			return &list[i]
		}
	}
	return nil
}
