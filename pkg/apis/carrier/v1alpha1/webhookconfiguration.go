package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// WebhookConfiguration sets a server's gates from HTTP calls, for games that have no SDK.
// A server names it in the annotation carrier.ocgi.dev/webhook-config-name.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=wc,categories=carrier
type WebhookConfiguration struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// The calls to make.
	// +required
	// +kubebuilder:validation:MaxItems=64
	Webhooks []Webhook `json:"webhooks"`
}

// WebhookConfigurationList is a list of WebhookConfigurations.
//
// +kubebuilder:object:root=true
type WebhookConfigurationList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []WebhookConfiguration `json:"items"`
}

// WebhookType says when a webhook is called.
//
// +kubebuilder:validation:Enum=ReadinessWebhook;ConstraintWebhook;DeletableWebhook
type WebhookType string

// The webhook types.
const (
	// ReadinessWebhook is asked from the start, and again after an in-place update.
	ReadinessWebhook WebhookType = "ReadinessWebhook"
	// ConstraintWebhook is told when constraints appear or change.
	ConstraintWebhook WebhookType = "ConstraintWebhook"
	// DeletableWebhook is asked once the server drains and every constraint webhook has been told.
	DeletableWebhook WebhookType = "DeletableWebhook"
)

// RequestPolicy says for how long a webhook is asked.
//
// +kubebuilder:validation:Enum=Always;Once
type RequestPolicy string

// The request policies.
const (
	RequestAlways RequestPolicy = "Always"
	// RequestOnce stops at the first answer that allows.
	RequestOnce RequestPolicy = "Once"
)

// Webhook is one call. It is made from the server's own network, so localhost is the game.
//
// +kubebuilder:validation:XValidation:rule="self.type == 'ConstraintWebhook' || has(self.name)",fieldPath=".name",message="name is required: it is the condition that the webhook sets"
type Webhook struct {
	// The condition that its answer sets.
	// +kubebuilder:validation:MaxLength=317
	// +kubebuilder:validation:Pattern=`^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$`
	Name string `json:"name,omitempty"`
	// ReadinessWebhook, ConstraintWebhook or DeletableWebhook.
	// +required
	Type WebhookType `json:"type"`
	// Where to call.
	// +required
	ClientConfig WebhookClientConfig `json:"clientConfig"`
	// How long one call may take.
	// +kubebuilder:default=15
	// +kubebuilder:validation:Minimum=1
	TimeoutSeconds int32 `json:"timeoutSeconds,omitempty"`
	// The pause between calls.
	// +kubebuilder:default=5
	// +kubebuilder:validation:Minimum=1
	PeriodSeconds int32 `json:"periodSeconds,omitempty"`
	// Always, or Once to stop at the first success.
	// +kubebuilder:default=Always
	RequestPolicy RequestPolicy `json:"requestPolicy,omitempty"`
}

// WebhookClientConfig says where a webhook is.
//
// +kubebuilder:validation:XValidation:rule="has(self.url) != has(self.service)",message="give either url or service"
type WebhookClientConfig struct {
	// An http or https URL.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:Pattern=`^https?://[^/\s]+\S*$`
	URL string `json:"url,omitempty"`
	// A Service in place of url. It is called over HTTPS when caBundle is set.
	Service *ServiceReference `json:"service,omitempty"`
	// PEM certificates that the webhook's own must chain to.
	CABundle []byte `json:"caBundle,omitempty"`
}

// ServiceReference names a Kubernetes Service.
type ServiceReference struct {
	// The Service's name.
	// +required
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$`
	Name string `json:"name"`
	// Its namespace. Unset: the namespace of the object that names it.
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$`
	Namespace string `json:"namespace,omitempty"`
	// The URL's path.
	Path string `json:"path,omitempty"`
	// The Service's port.
	// +kubebuilder:default=8000
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	Port int32 `json:"port,omitempty"`
}
