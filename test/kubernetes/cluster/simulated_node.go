//go:build linux

package cluster

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/netip"
	"runtime"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const defaultPodCapacity = 110

// NodeOptions describes a simulated node. The zero value is a usable one.
type NodeOptions struct {
	// Labels are added to the hostname, OS and architecture labels.
	Labels map[string]string
	Taints []corev1.Taint
	// Addresses, if nil, is one InternalIP that no other node has. Nothing
	// listens there.
	Addresses []corev1.NodeAddress
	// Pods is how many Pods fit, by default 110. CPU and memory are plentiful.
	Pods int
}

// AddNode creates a ready node. Change or delete it through the API.
func (s *Simulated) AddNode(ctx context.Context, name string, options NodeOptions) error {
	labels := map[string]string{
		corev1.LabelHostname:   name,
		corev1.LabelOSStable:   "linux",
		corev1.LabelArchStable: runtime.GOARCH,
	}
	maps.Copy(labels, options.Labels)
	if options.Addresses == nil {
		// From the range that is reserved for benchmarks, so it is nobody's.
		n := s.nodesAdded.Add(1)
		address := netip.AddrFrom4([4]byte{198, 18, byte(n >> 8), byte(n)})
		options.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: address.String()}}
	}
	capacity := corev1.ResourceList{
		corev1.ResourcePods:             *resource.NewQuantity(int64(cmp.Or(options.Pods, defaultPodCapacity)), resource.DecimalSI),
		corev1.ResourceCPU:              resource.MustParse("256"),
		corev1.ResourceMemory:           resource.MustParse("1Ti"),
		corev1.ResourceEphemeralStorage: resource.MustParse("1Ti"),
	}
	now := metav1.Now()
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels},
		Spec:       corev1.NodeSpec{Taints: options.Taints},
		Status: corev1.NodeStatus{
			Addresses:   options.Addresses,
			Capacity:    capacity,
			Allocatable: capacity,
			Conditions: []corev1.NodeCondition{{
				Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady",
				LastHeartbeatTime: now, LastTransitionTime: now,
			}},
		},
	}
	if _, err := s.Client.CoreV1().Nodes().Create(ctx, node, metav1.CreateOptions{}); err != nil {
		return fmt.Errorf("creating node %s: %w", name, err)
	}
	return nil
}

// SilenceNode stops the kubelet from starting, updating or finishing a node's
// Pods, until resume is called. The Node object is left as it is.
func (s *Simulated) SilenceNode(name string) (resume func()) {
	k := s.kubelet
	k.silent.Store(name, true)
	return func() {
		k.silent.Delete(name)
		k.enqueueIndexed(nodeIndex, name)
	}
}
