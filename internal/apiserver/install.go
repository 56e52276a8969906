package apiserver

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	crdclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/carrier-gs/carrier/internal/crds"
	"github.com/carrier-gs/carrier/pkg/apis/carrier"
)

const (
	digestAnnotation = carrier.GroupName + "/digest"
	installTimeout   = 2 * time.Minute
	pollInterval     = 10 * time.Millisecond
)

// install brings the stored CRDs to this release's, and waits until they are served.
func install(ctx context.Context, config *rest.Config) error {
	ctx, cancel := context.WithTimeout(ctx, installTimeout)
	defer cancel()
	config = rest.CopyConfig(config)
	config.ContentType = "application/vnd.kubernetes.protobuf"
	client, err := crdclient.NewForConfig(config)
	if err != nil {
		return err
	}
	files, err := fs.Glob(crds.Files, "*.yaml")
	if err != nil {
		return err
	}
	var group errgroup.Group
	group.Go(func() error { return awaitPath(ctx, client, "/readyz") })
	for _, file := range files {
		group.Go(func() error {
			if err := installOne(ctx, client, file); err != nil {
				return fmt.Errorf("installing %s: %w", file, err)
			}
			return nil
		})
	}
	return group.Wait()
}

func installOne(ctx context.Context, client *crdclient.ApiextensionsV1Client, file string) error {
	text, err := crds.Files.ReadFile(file)
	if err != nil {
		return err
	}
	var want apiextensionsv1.CustomResourceDefinition
	if err := yaml.Unmarshal(text, &want); err != nil {
		return err
	}
	metav1.SetMetaDataAnnotation(&want.ObjectMeta, digestAnnotation, fmt.Sprintf("%x", sha256.Sum256(text)))

	definitions := client.CustomResourceDefinitions()
	have, err := definitions.Get(ctx, want.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		_, err = definitions.Create(ctx, &want, metav1.CreateOptions{})
	case err == nil && have.Annotations[digestAnnotation] != want.Annotations[digestAnnotation]:
		have.Spec, have.Annotations = want.Spec, want.Annotations
		_, err = definitions.Update(ctx, have, metav1.UpdateOptions{})
	}
	if err != nil {
		return err
	}
	if err := wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (bool, error) {
		return established(ctx, definitions, want.Name)
	}); err != nil {
		return err
	}
	return awaitResource(ctx, client, &want)
}

// established also dates that condition back. For five seconds after it, the API server delays
// every create by two, in case another API server has yet to hear of the kind. Here there is no other.
func established(ctx context.Context, definitions crdclient.CustomResourceDefinitionInterface, name string) (bool, error) {
	crd, err := definitions.Get(ctx, name, metav1.GetOptions{})
	if err != nil || !apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established) {
		return false, err
	}
	since := &apihelpers.FindCRDCondition(crd, apiextensionsv1.Established).LastTransitionTime
	if time.Since(since.Time) > time.Minute {
		return true, nil
	}
	since.Time = since.Add(-time.Hour)
	if _, err = definitions.UpdateStatus(ctx, crd, metav1.UpdateOptions{}); apierrors.IsConflict(err) {
		return false, nil
	}
	return err == nil, err
}

// awaitResource waits for the kind to be in discovery, and to answer.
func awaitResource(ctx context.Context, client *crdclient.ApiextensionsV1Client, crd *apiextensionsv1.CustomResourceDefinition) error {
	path := "/apis/" + crd.Spec.Group + "/" + crd.Spec.Versions[0].Name
	err := wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (bool, error) {
		var list metav1.APIResourceList
		err := client.RESTClient().Get().AbsPath(path).MaxRetries(0).Do(ctx).Into(&list)
		return err == nil && slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Name == crd.Spec.Names.Plural }), nil
	})
	if err != nil {
		return err
	}
	return awaitPath(ctx, client, path+"/"+crd.Spec.Names.Plural)
}

func awaitPath(ctx context.Context, client *crdclient.ApiextensionsV1Client, path string) error {
	var last error
	if err := wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (bool, error) {
		_, last = client.RESTClient().Get().AbsPath(path).Param("limit", "1").SetHeader("Accept", "application/json, */*").MaxRetries(0).DoRaw(ctx)
		return last == nil, nil
	}); err != nil {
		return fmt.Errorf("waiting for %s: %w", path, last)
	}
	return nil
}
