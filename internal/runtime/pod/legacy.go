package pod

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
)

// Manifests for OCGI Carrier may name its sidecar, and the service account that it made for that.
const (
	legacySidecar = "carrier-gameserver-sidecar"
	legacyAccount = "carrier-sdk"
)

func accountOf(spec *corev1.PodSpec) string {
	return cmp.Or(spec.ServiceAccountName, spec.DeprecatedServiceAccount)
}

// dropLegacySidecar makes way for the agent, which serves the same ports.
func dropLegacySidecar(spec *corev1.PodSpec) {
	spec.Containers = slices.DeleteFunc(spec.Containers, func(c corev1.Container) bool { return c.Name == legacySidecar })
}

// dropLegacyAccount lets such a manifest run in a namespace that lacks the account. Where it exists
// it is kept, because users hang pull secrets and cloud identities on it.
func (r *Runtime) dropLegacyAccount(ctx context.Context, pod *corev1.Pod) error {
	if accountOf(&pod.Spec) != legacyAccount {
		return nil
	}
	err := r.api.Get(ctx, types.NamespacedName{Namespace: pod.Namespace, Name: legacyAccount}, &corev1.ServiceAccount{})
	if !apierrors.IsNotFound(err) {
		return err
	}
	pod.Spec.ServiceAccountName, pod.Spec.DeprecatedServiceAccount = "", ""
	return nil
}
