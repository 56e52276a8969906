//go:build linux

package cluster

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// conditionsOf lays the kubelet's conditions over those of other writers.
func conditionsOf(pod *corev1.Pod) []corev1.PodCondition {
	conditions := slices.Clone(pod.Status.Conditions)
	set := func(kind corev1.PodConditionType, whyNot string) {
		condition := corev1.PodCondition{Type: kind, Status: corev1.ConditionTrue, ObservedGeneration: pod.Generation}
		if whyNot != "" {
			condition.Status, condition.Reason = corev1.ConditionFalse, whyNot
		}
		if existing := findCondition(conditions, kind); existing != nil {
			*existing = condition
		} else {
			conditions = append(conditions, condition)
		}
	}

	var whyStopped, whyNotReady string
	for _, gate := range pod.Spec.ReadinessGates {
		if found := findCondition(conditions, gate.ConditionType); found == nil || found.Status != corev1.ConditionTrue {
			whyNotReady = "ReadinessGatesNotReady"
		}
	}
	if pod.DeletionTimestamp != nil {
		whyStopped, whyNotReady = "PodCompleted", "PodCompleted"
	}
	set(corev1.PodScheduled, "")
	set(corev1.PodReadyToStartContainers, whyStopped)
	set(corev1.PodInitialized, "")
	set(corev1.ContainersReady, whyStopped)
	set(corev1.PodReady, whyNotReady)
	return conditions
}

// keepTransitionTimes dates conditions after a hook has had its say, so that
// a status that has not changed compares equal and is not written again.
func keepTransitionTimes(status, stored *corev1.PodStatus, now metav1.Time) {
	for i := range status.Conditions {
		condition := &status.Conditions[i]
		if old := findCondition(stored.Conditions, condition.Type); old != nil && old.Status == condition.Status {
			condition.LastTransitionTime = old.LastTransitionTime
		} else if condition.LastTransitionTime.IsZero() {
			condition.LastTransitionTime = now
		}
	}
}

func findCondition(conditions []corev1.PodCondition, kind corev1.PodConditionType) *corev1.PodCondition {
	for i := range conditions {
		if conditions[i].Type == kind {
			return &conditions[i]
		}
	}
	return nil
}
