//go:build linux

package cluster

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// simulatedPod is what a container runtime would know about a Pod.
type simulatedPod struct {
	uid           types.UID
	startTime     metav1.Time
	hostIP, podIP string
	containers    map[string]simulatedContainer
}

type simulatedContainer struct {
	id, image string
	restarts  int32
	startedAt metav1.Time
	previous  *corev1.ContainerStateTerminated
}

// advanced returns the state once every container runs the spec's image.
func (p simulatedPod) advanced(pod *corev1.Pod, now metav1.Time) simulatedPod {
	before := p.containers
	p.containers = map[string]simulatedContainer{}
	for _, spec := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		container, started := before[spec.Name]
		switch {
		case !started:
			container = simulatedContainer{image: spec.Image, startedAt: now}
		case container.image != spec.Image && !runsOnce(pod, &spec):
			// The API keeps whole seconds, and no real restart is quicker than one.
			restartedAt := metav1.NewTime(container.startedAt.Add(time.Second))
			if restartedAt.Before(&now) {
				restartedAt = now
			}
			container = simulatedContainer{
				image:     spec.Image,
				restarts:  container.restarts + 1,
				startedAt: restartedAt,
				previous:  container.completed(restartedAt),
			}
		}
		container.id = fmt.Sprintf("containerd://%x", sha256.Sum256(fmt.Appendf(nil, "%s/%s/%d", p.uid, spec.Name, container.restarts)))
		p.containers[spec.Name] = container
	}
	return p
}

// status is what a healthy kubelet reports. A deleted Pod exits at once.
func (p simulatedPod) status(pod *corev1.Pod, now metav1.Time) *corev1.PodStatus {
	status := &corev1.PodStatus{
		Phase:              corev1.PodRunning,
		ObservedGeneration: pod.Generation,
		QOSClass:           pod.Status.QOSClass,
		StartTime:          p.startTime.DeepCopy(),
		HostIP:             p.hostIP,
		PodIP:              p.podIP,
		Conditions:         conditionsOf(pod),
	}
	if p.hostIP != "" {
		status.HostIPs = []corev1.HostIP{{IP: p.hostIP}}
	}
	if p.podIP != "" {
		status.PodIPs = []corev1.PodIP{{IP: p.podIP}}
	}
	if pod.DeletionTimestamp != nil {
		status.Phase = corev1.PodSucceeded
	}
	for _, spec := range pod.Spec.InitContainers {
		status.InitContainerStatuses = append(status.InitContainerStatuses, p.containers[spec.Name].status(pod, &spec, now))
	}
	for _, spec := range pod.Spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses, p.containers[spec.Name].status(pod, &spec, now))
	}
	return status
}

func (c simulatedContainer) status(pod *corev1.Pod, spec *corev1.Container, now metav1.Time) corev1.ContainerStatus {
	status := corev1.ContainerStatus{
		Name:                 spec.Name,
		Image:                c.image,
		ImageID:              fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(c.image))),
		ContainerID:          c.id,
		RestartCount:         c.restarts,
		Started:              new(false),
		LastTerminationState: corev1.ContainerState{Terminated: c.previous.DeepCopy()},
		Resources:            spec.Resources.DeepCopy(),
		AllocatedResources:   spec.Resources.Requests.DeepCopy(),
	}
	switch {
	case runsOnce(pod, spec):
		status.State.Terminated = c.completed(c.startedAt)
		status.Ready = true
	case pod.DeletionTimestamp != nil:
		status.State.Terminated = c.completed(now)
	default:
		status.State.Running = &corev1.ContainerStateRunning{StartedAt: c.startedAt}
		status.Ready, status.Started = true, new(true)
	}
	return status
}

func (c simulatedContainer) completed(at metav1.Time) *corev1.ContainerStateTerminated {
	return &corev1.ContainerStateTerminated{Reason: "Completed", ContainerID: c.id, StartedAt: c.startedAt, FinishedAt: at}
}

// runsOnce is true of init containers other than native sidecars.
func runsOnce(pod *corev1.Pod, spec *corev1.Container) bool {
	isInit := slices.ContainsFunc(pod.Spec.InitContainers, func(c corev1.Container) bool { return c.Name == spec.Name })
	return isInit && (spec.RestartPolicy == nil || *spec.RestartPolicy != corev1.ContainerRestartPolicyAlways)
}
