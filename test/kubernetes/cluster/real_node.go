//go:build linux

package cluster

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	containerdSocket = "/run/containerd/containerd.sock"
	sandboxImage     = "sandbox:test"
	podRange         = "10.244.0.0/16"
)

// Lowering an OOM score takes a capability that root lacks in many sandboxes,
// so containerd, the kubelet and kube-proxy are all told not to try.
const containerdConfig = `
version = 2
root = "/run/containerd-root"
disabled_plugins = ["io.containerd.internal.v1.opt"]

[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = %q
restrict_oom_score_adj = true
disable_apparmor = true

[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = %q
conf_dir = %q
`

const networkConfig = `{
  "cniVersion": "1.0.0",
  "name": "pods",
  "plugins": [
    {
      "type": "bridge", "bridge": "pods0", "isDefaultGateway": true, "hairpinMode": true,
      "ipam": {"type": "host-local", "subnet": "` + podRange + `"}
    },
    {"type": "portmap", "capabilities": {"portMappings": true}}
  ]
}`

// A full disk must neither evict Pods nor collect images that cannot be pulled again.
const kubeletConfig = `
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix://` + containerdSocket + `
podLogsDir: %q
volumePluginDir: %q
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
cgroupDriver: cgroupfs
enforceNodeAllocatable: []
failSwapOn: false
oomScoreAdj: 0
resolvConf: ""
evictionHard: {nodefs.available: "0%%", nodefs.inodesFree: "0%%", imagefs.available: "0%%"}
imageGCHighThresholdPercent: 100
kubeAPIQPS: 500
kubeAPIBurst: 1000
`

// Zeroes keep kube-proxy away from the machine's connection tracking settings.
const proxyConfig = `
apiVersion: kubeproxy.config.k8s.io/v1alpha1
kind: KubeProxyConfiguration
clientConnection: {kubeconfig: %q}
mode: iptables
clusterCIDR: ` + podRange + `
oomScoreAdj: 0
conntrack: {maxPerCore: 0, min: 0, tcpEstablishedTimeout: 0s, tcpCloseWaitTimeout: 0s}
`

func (r *Real) startNode(ctx context.Context) error {
	err := r.dir.write(map[string]string{
		"containerd.toml":   fmt.Sprintf(containerdConfig, sandboxImage, r.tools.debian("lib/cni"), r.dir.path("cni")),
		"cni/pods.conflist": networkConfig,
		"kubelet.yaml":      fmt.Sprintf(kubeletConfig, filepath.Join(r.dir.logs(), "pods"), r.dir.path("volume-plugins")),
		"kube-proxy.yaml":   fmt.Sprintf(proxyConfig, r.dir.path(kubeconfigFile(proxyUser))),
	})
	if err != nil {
		return err
	}
	if err := r.startContainerd(ctx); err != nil {
		return err
	}
	if err := r.startKubelet(ctx); err != nil {
		return err
	}
	proxy, err := r.StartProcess("kube-proxy", r.tools.conda("kube-proxy"), "--config="+r.dir.path("kube-proxy.yaml"))
	if err != nil {
		return err
	}
	return proxy.await(ctx, func(ctx context.Context) error { return reachable(ctx, apiServiceIP+":443") })
}

func (r *Real) startContainerd(ctx context.Context) error {
	containerd, err := r.StartProcess("containerd", r.tools.debian("bin/containerd"), "--config="+r.dir.path("containerd.toml"))
	if err != nil {
		return err
	}
	if err := containerd.await(ctx, func(context.Context) error {
		if !exists(containerdSocket) {
			return errors.New("it has not made its socket")
		}
		return nil
	}); err != nil {
		return err
	}
	return r.BuildImage(ctx, sandboxImage, "./test/kubernetes/cluster/sandbox")
}

func (r *Real) startKubelet(ctx context.Context) error {
	kubelet, err := r.StartProcess("kubelet", r.tools.conda("kubelet"),
		"--config="+r.dir.path("kubelet.yaml"),
		"--kubeconfig="+r.dir.path(kubeconfigFile(realKubeletUser)),
		"--node-ip="+NodeIP,
	)
	if err != nil {
		return err
	}
	// A node is born with a taint, which is lifted once it is ready.
	return kubelet.await(ctx, func(ctx context.Context) error {
		node, err := r.Client.CoreV1().Nodes().Get(ctx, NodeName, metav1.GetOptions{})
		if err != nil {
			return fmt.Errorf("getting the node: %w", err)
		}
		if len(node.Spec.Taints) > 0 {
			return fmt.Errorf("the node has the taint %s", node.Spec.Taints[0].Key)
		}
		return nil
	})
}
