package cli

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"syscall"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/carrier-gs/carrier/pkg/apis/carrier"
)

// advise adds what to do next to an error that came from the API server, or from not reaching it.
func (t *target) advise(err error) error {
	if t.config == nil {
		return err
	}
	var group, resource, name string
	if failure, ok := errors.AsType[*apierrors.StatusError](err); ok && failure.ErrStatus.Details != nil {
		group, resource, name = failure.ErrStatus.Details.Group, failure.ErrStatus.Details.Kind, failure.ErrStatus.Details.Name
	}
	undefined := meta.IsNoMatchError(err) && strings.Contains(err.Error(), carrier.GroupName) || errors.Is(err, errNotInstalled)
	_, unreachable := errors.AsType[*url.Error](err)
	switch {
	case errors.Is(err, syscall.ECONNREFUSED) && t.dir != "":
		return fmt.Errorf("nothing is running in %s: start it with `carrier up`", t.dir)
	case unreachable && t.dir == "":
		return fmt.Errorf("%w\nCheck that the cluster at %s is the one you mean: --context or --kubeconfig picks another, and --data-dir a standalone", err, t.config.Host)
	case undefined && t.dir == "":
		return fmt.Errorf("%w\nIf Carrier is not installed on the cluster at %s, install its Helm chart, or pick another with --context", err, t.config.Host)
	case apierrors.IsNotFound(err) && group == carrier.GroupName && name != "":
		return fmt.Errorf("%w\n`carrier get %s -A` lists those that exist, and -n picks a namespace", err, resource)
	case apierrors.IsUnauthorized(err):
		return fmt.Errorf("%w\nThe credentials in the kubeconfig were refused: sign in to %s again", err, t.config.Host)
	case apierrors.IsForbidden(err) && group == carrier.GroupName && t.dir == "":
		return fmt.Errorf("%w\nThe ClusterRoles carrier-view and carrier-edit grant access: ask for a binding to one", err)
	default:
		return err
	}
}

var errNotInstalled = errors.New("the API server does not know Carrier's kinds")

// orNotInstalled tells a missing kind from a missing object: only for the second does the API server name it.
func orNotInstalled(err error) error {
	failure, _ := errors.AsType[*apierrors.StatusError](err)
	named := failure != nil && failure.ErrStatus.Details != nil && failure.ErrStatus.Details.Name != "" && !apierrors.IsUnexpectedServerError(err)
	if apierrors.IsNotFound(err) && !named {
		return errNotInstalled
	}
	return err
}
