package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// SDK names the protocol that a game was built for.
//
// +kubebuilder:validation:Enum=Carrier;Agones
type SDK string

// The SDKs.
const (
	CarrierSDK SDK = "Carrier"
	// AgonesSDK is served beside Carrier's own.
	AgonesSDK SDK = "Agones"
)

// Counter is a number that a game keeps through the Agones SDK.
//
// +kubebuilder:validation:XValidation:rule="!has(self.count) || self.count <= self.capacity",message="count must not be above capacity"
type Counter struct {
	// From 0 to the capacity.
	// +kubebuilder:validation:Minimum=0
	Count int64 `json:"count,omitempty"`
	// The highest that the count may be.
	// +kubebuilder:default=1000
	// +kubebuilder:validation:Minimum=0
	Capacity *int64 `json:"capacity,omitempty"`
}

// List is a set of values that a game keeps through the Agones SDK.
//
// +kubebuilder:validation:XValidation:rule="!has(self.values) || self.values.size() <= self.capacity",message="there must not be more values than capacity"
type List struct {
	// The most values that it may hold.
	// +kubebuilder:default=1000
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000
	Capacity *int64 `json:"capacity,omitempty"`
	// In the order in which they were added.
	// +listType=set
	// +kubebuilder:validation:MaxItems=1000
	Values []string `json:"values,omitempty"`
}

// Reservation keeps a server from being allocated or removed. It still counts as standing by.
type Reservation struct {
	// When Carrier ends it. Unset: it lasts until the game does so.
	Until *metav1.Time `json:"until,omitempty"`
}
