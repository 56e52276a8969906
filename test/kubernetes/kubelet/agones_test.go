//go:build kubernetes

package kubelet

import (
	"path/filepath"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/carrier-gs/carrier/test/agones/script"
)

func TestGameOnTheAgonesHTTPRoutesGoesThroughItsLife(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	s.Must(kube.BuildImage(t.Context(), "httpgame:dev", "./test/agones/httpgame"))
	gs := script.Server(s.Namespace, "agones", corev1.Container{Image: "httpgame:dev"})
	script.Play(t, s.Client, gs, script.Matchmaker{filepath.Join(kube.Root, "bin", "carrier"), "--kubeconfig", kube.Kubeconfig})
	s.Must(s.Client.Delete(t.Context(), gs))
}
