//go:build linux

package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

const (
	kubeletWorkers = 8
	namespaceIndex = cache.NamespaceIndex
	nodeIndex      = "node"
)

// simulatedKubelet plays the kubelet of every node, and runs nothing.
type simulatedKubelet struct {
	client kubernetes.Interface
	pods   cache.Indexer
	nodes  corelisters.NodeLister
	queue  workqueue.TypedRateLimitingInterface[cache.ObjectName]

	hooks  sync.Map // namespace to PodHook
	silent sync.Map // node name to true
	// running maps a Pod's name to its simulatedPod. The stored status cannot
	// serve as that memory, because hooks falsify it.
	running     sync.Map
	podsStarted atomic.Uint32

	cancel context.CancelFunc
	tasks  sync.WaitGroup
}

func startSimulatedKubelet(ctx context.Context, config *rest.Config) (*simulatedKubelet, error) {
	config.UserAgent = simulatedKubeletUser
	config.ContentType = runtime.ContentTypeProtobuf
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("making the simulated kubelet's client: %w", err)
	}
	nodes := coreinformers.NewNodeInformer(client, 0, nil)
	pods := coreinformers.NewPodInformer(client, metav1.NamespaceAll, 0, cache.Indexers{
		namespaceIndex: cache.MetaNamespaceIndexFunc,
		nodeIndex:      func(pod any) ([]string, error) { return []string{pod.(*corev1.Pod).Spec.NodeName}, nil },
	})
	k := &simulatedKubelet{
		client: client,
		pods:   pods.GetIndexer(),
		nodes:  corelisters.NewNodeLister(nodes.GetIndexer()),
		queue: workqueue.NewTypedRateLimitingQueue(
			workqueue.NewTypedItemExponentialFailureRateLimiter[cache.ObjectName](5*time.Millisecond, 5*time.Second)),
	}
	_, podsErr := pods.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    k.enqueue,
		UpdateFunc: func(_, pod any) { k.enqueue(pod) },
		DeleteFunc: k.enqueue,
	})
	// A Pod can be seen before the node that it is bound to.
	_, nodesErr := nodes.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: func(node any) { k.enqueueIndexed(nodeIndex, node.(*corev1.Node).Name) },
	})
	if err := errors.Join(podsErr, nodesErr); err != nil {
		return nil, fmt.Errorf("watching Pods and Nodes: %w", err)
	}

	ctx, k.cancel = context.WithCancel(ctx)
	k.tasks.Go(func() { pods.RunWithContext(ctx) })
	k.tasks.Go(func() { nodes.RunWithContext(ctx) })
	for range kubeletWorkers {
		k.tasks.Go(func() { k.work(ctx) })
	}
	return k, nil
}

func (k *simulatedKubelet) stop() {
	k.cancel()
	k.queue.ShutDown()
	k.tasks.Wait()
}

func (k *simulatedKubelet) enqueue(pod any) {
	if name, err := cache.DeletionHandlingObjectToName(pod); err == nil {
		k.queue.Add(name)
	}
}

func (k *simulatedKubelet) enqueueIndexed(index, value string) {
	pods, _ := k.pods.ByIndex(index, value) // It fails only for an unknown index.
	for _, pod := range pods {
		k.enqueue(pod)
	}
}

func (k *simulatedKubelet) work(ctx context.Context) {
	for {
		name, shutDown := k.queue.Get()
		if shutDown {
			return
		}
		switch err := k.sync(ctx, name); {
		case err == nil, ctx.Err() != nil, apierrors.IsConflict(err), apierrors.IsNotFound(err):
			// After a lost race, the watch brings the change that won it.
			k.queue.Forget(name)
		default:
			report("simulated kubelet: %v", err)
			k.queue.AddRateLimited(name)
		}
		k.queue.Done(name)
	}
}

func (k *simulatedKubelet) sync(ctx context.Context, name cache.ObjectName) error {
	pod, err := corelisters.NewPodLister(k.pods).Pods(name.Namespace).Get(name.Name)
	if err != nil {
		k.running.Delete(name)
		return fmt.Errorf("looking up Pod %s: %w", name, err)
	}
	if _, silent := k.silent.Load(pod.Spec.NodeName); silent || pod.Spec.NodeName == "" {
		return nil
	}
	node, err := k.nodes.Get(pod.Spec.NodeName)
	if err != nil {
		return fmt.Errorf("looking up the node of Pod %s: %w", name, err)
	}

	now := metav1.Now().Rfc3339Copy()
	state := k.stateOf(name, pod, node, now).advanced(pod, now)
	status := state.status(pod, now)
	if hook := k.hookFor(pod.Namespace); hook != nil && !hook(pod.DeepCopy(), status) {
		return nil
	}
	k.running.Store(name, state)

	if !hasEnded(pod.Status.Phase) {
		keepTransitionTimes(status, &pod.Status, now)
		if !equality.Semantic.DeepEqual(status, &pod.Status) {
			updated := pod.DeepCopy()
			updated.Status = *status
			if _, err := k.client.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, updated, metav1.UpdateOptions{}); err != nil {
				return fmt.Errorf("updating the status of Pod %s: %w", name, err)
			}
		}
	}
	return k.finishDeletion(ctx, pod)
}

func (k *simulatedKubelet) finishDeletion(ctx context.Context, pod *corev1.Pod) error {
	// With no grace period left, only finalizers hold the Pod.
	if grace := pod.DeletionGracePeriodSeconds; grace == nil || *grace == 0 {
		return nil
	}
	options := metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), Preconditions: &metav1.Preconditions{UID: &pod.UID}}
	if err := k.client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, options); err != nil {
		return fmt.Errorf("finishing the deletion of Pod %s/%s: %w", pod.Namespace, pod.Name, err)
	}
	return nil
}

func (k *simulatedKubelet) stateOf(name cache.ObjectName, pod *corev1.Pod, node *corev1.Node, now metav1.Time) simulatedPod {
	stored, _ := k.running.Load(name)
	if state, ok := stored.(simulatedPod); ok && state.uid == pod.UID {
		return state
	}
	state := simulatedPod{uid: pod.UID, startTime: now, hostIP: primaryIP(node)}
	if pod.Spec.HostNetwork {
		state.podIP = state.hostIP
	} else {
		n := k.podsStarted.Add(1)
		state.podIP = netip.AddrFrom4([4]byte{198, 19, byte(n >> 8), byte(n)}).String()
	}
	return state
}

func (k *simulatedKubelet) hookFor(namespace string) PodHook {
	stored, _ := k.hooks.Load(namespace)
	hook, _ := stored.(PodHook)
	return hook
}

func primaryIP(node *corev1.Node) string {
	for _, kind := range []corev1.NodeAddressType{corev1.NodeInternalIP, corev1.NodeExternalIP} {
		for _, address := range node.Status.Addresses {
			if address.Type == kind {
				return address.Address
			}
		}
	}
	return ""
}

func hasEnded(phase corev1.PodPhase) bool {
	return phase == corev1.PodFailed || phase == corev1.PodSucceeded
}
