// Package v1alpha1 holds the resources of carrier.ocgi.dev/v1alpha1.
//
// +kubebuilder:object:generate=true
// +kubebuilder:validation:Optional
// +groupName=carrier.ocgi.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/carrier-gs/carrier/pkg/apis/carrier"
)

// SchemeGroupVersion is the group and version of every kind in this package.
var SchemeGroupVersion = schema.GroupVersion{Group: carrier.GroupName, Version: "v1alpha1"}

// AddToScheme registers the kinds of this package.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(SchemeGroupVersion,
		&GameServer{}, &GameServerList{},
		&GameServerSet{}, &GameServerSetList{},
		&Squad{}, &SquadList{},
		&WebhookConfiguration{}, &WebhookConfigurationList{},
	)
	metav1.AddToGroupVersion(s, SchemeGroupVersion)
	return nil
}
