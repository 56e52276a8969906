//go:build linux

package cluster

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// AdminUser is who [Cluster.Config], kubectl and helm are in the audit log.
const AdminUser = "admin"

const (
	schedulerUser         = "system:kube-scheduler"
	controllerManagerUser = "system:kube-controller-manager"
	proxyUser             = "system:kube-proxy"
	realKubeletUser       = "system:node:" + NodeName
	simulatedKubeletUser  = "simulated-kubelet"

	servingCertFile = "serving.crt"
	servingKeyFile  = "serving.key"
	signingKeyFile  = "service-accounts.key"
	tokensFile      = "tokens.csv"

	serviceAccountTokenSeconds = 24 * 60 * 60
)

// Each component is its own user, so that the audit log tells them apart.
var groupOfUser = map[string]string{
	AdminUser:             "system:masters",
	schedulerUser:         "system:masters",
	controllerManagerUser: "system:masters",
	proxyUser:             "system:masters",
	simulatedKubeletUser:  "system:masters",
	realKubeletUser:       "system:nodes",
}

// ServiceAccountKubeconfig returns the path of a kubeconfig that acts as an
// existing service account, so that a program can be held to its own RBAC.
func (c *Cluster) ServiceAccountKubeconfig(ctx context.Context, namespace, name string) (string, error) {
	request := &authenticationv1.TokenRequest{
		Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(serviceAccountTokenSeconds))},
	}
	granted, err := c.Client.CoreV1().ServiceAccounts(namespace).CreateToken(ctx, name, request, metav1.CreateOptions{})
	if err != nil {
		return "", fmt.Errorf("requesting a token for %s/%s: %w", namespace, name, err)
	}
	user := "system:serviceaccount:" + namespace + ":" + name
	if err := c.writeKubeconfig(user, namespace, granted.Status.Token); err != nil {
		return "", err
	}
	return c.dir.path(kubeconfigFile(user)), nil
}

func (c *Cluster) writeCredentials() error {
	servingCert, servingKey, err := cert.GenerateSelfSignedCertKey(c.layout.address,
		[]net.IP{net.ParseIP(apiServiceIP)}, []string{"kubernetes.default.svc"})
	if err != nil {
		return fmt.Errorf("making the API server's certificate: %w", err)
	}
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return fmt.Errorf("making the service accounts' signing key: %w", err)
	}

	var tokens strings.Builder
	c.tokens = map[string]string{}
	for user, group := range groupOfUser {
		c.tokens[user] = rand.Text()
		fmt.Fprintf(&tokens, "%s,%s,%s,%s\n", c.tokens[user], user, user, group)
		if err := c.writeKubeconfig(user, metav1.NamespaceDefault, c.tokens[user]); err != nil {
			return err
		}
	}
	return c.dir.write(map[string]string{
		servingCertFile: string(servingCert),
		servingKeyFile:  string(servingKey),
		signingKeyFile:  string(signingKey),
		tokensFile:      tokens.String(),
	})
}

func (c *Cluster) writeKubeconfig(user, namespace, token string) error {
	const name = "test"
	config := clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: c.server, CertificateAuthority: c.dir.path(servingCertFile)}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name, Namespace: namespace}},
		CurrentContext: name,
	}
	if err := clientcmd.WriteToFile(config, c.dir.path(kubeconfigFile(user))); err != nil {
		return fmt.Errorf("writing a kubeconfig for %s: %w", user, err)
	}
	return nil
}

func (c *Cluster) restConfig(user string) *rest.Config {
	return &rest.Config{
		Host:            c.server,
		BearerToken:     c.tokens[user],
		TLSClientConfig: rest.TLSClientConfig{CAFile: c.dir.path(servingCertFile)},
		QPS:             -1,
	}
}

// Colons are left out because KUBECONFIG would read them as separators.
func kubeconfigFile(user string) string {
	return strings.ReplaceAll(user, ":", "_") + ".kubeconfig"
}
