package v1alpha1

// PortPolicy says how players reach a port.
//
// +kubebuilder:validation:Enum=Static;Dynamic;LoadBalancer;Passthrough;None
type PortPolicy string

// The port policies.
const (
	// Static uses the host port that the manifest gives.
	Static PortPolicy = "Static"
	// Dynamic gives each server its own host port.
	Dynamic PortPolicy = "Dynamic"
	// LoadBalancer leaves it to a load balancer. In standalone it acts as Dynamic.
	LoadBalancer PortPolicy = "LoadBalancer"
	// Passthrough is Dynamic with the game listening on the host port's own number.
	Passthrough PortPolicy = "Passthrough"
	// None opens no host port: players dial the Pod. In standalone it acts as Dynamic.
	None PortPolicy = "None"
)

// Protocol is the transport of a port.
//
// +kubebuilder:validation:Enum=UDP;TCP;TCPUDP
type Protocol string

// The protocols.
const (
	UDP Protocol = "UDP"
	TCP Protocol = "TCP"
	// TCPUDP opens the same number for both.
	TCPUDP Protocol = "TCPUDP"
)

// GameServerPort is a port, or a contiguous range of ports, that players dial.
//
// +kubebuilder:validation:XValidation:rule="!(has(self.containerPort) && has(self.containerPortRange))",message="give containerPort or containerPortRange, not both"
// +kubebuilder:validation:XValidation:rule="!(has(self.hostPort) && has(self.hostPortRange))",message="give hostPort or hostPortRange, not both"
// +kubebuilder:validation:XValidation:rule="has(self.containerPort) || has(self.containerPortRange) || has(self.hostPort) || has(self.hostPortRange) || (has(self.portPolicy) && self.portPolicy in ['Dynamic', 'Passthrough'])",message="give containerPort or containerPortRange, or set portPolicy to Dynamic"
// +kubebuilder:validation:XValidation:rule="!has(self.portPolicy) || self.portPolicy != 'Passthrough' || !(has(self.containerPort) || has(self.containerPortRange) || has(self.hostPortRange))",message="portPolicy Passthrough picks one port for the host and the container: give no containerPort and no range"
// +kubebuilder:validation:XValidation:rule="!has(self.portPolicy) || self.portPolicy != 'None' || !(has(self.hostPort) || has(self.hostPortRange))",message="portPolicy None has no hostPort or hostPortRange"
// +kubebuilder:validation:XValidation:rule="!has(self.portPolicy) || self.portPolicy != 'Static' || has(self.hostPort) || has(self.hostPortRange)",message="portPolicy Static needs hostPort or hostPortRange"
// +kubebuilder:validation:XValidation:rule="!(has(self.containerPort) && has(self.hostPortRange)) && !(has(self.containerPortRange) && has(self.hostPort))",message="hostPort goes with containerPort, and hostPortRange with containerPortRange"
// +kubebuilder:validation:XValidation:rule="!has(self.containerPortRange) || !has(self.hostPortRange) || self.containerPortRange.maxPort - self.containerPortRange.minPort == self.hostPortRange.maxPort - self.hostPortRange.minPort",message="hostPortRange must hold as many ports as containerPortRange"
type GameServerPort struct {
	// Names the port in the status, and in the game's environment as CARRIER_PORT_<NAME>.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[-A-Za-z0-9_.]*$`
	Name string `json:"name,omitempty"`
	// The container that listens. A name that matches no container means "server".
	Container string `json:"container,omitempty"`
	// The port that the game listens on in its Pod. Unset: the same as the host port.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	ContainerPort *int32 `json:"containerPort,omitempty"`
	// A range in place of containerPort.
	ContainerPortRange *PortRange `json:"containerPortRange,omitempty"`
	// The port on the node. Carrier fills it in for Dynamic.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	HostPort *int32 `json:"hostPort,omitempty"`
	// A range in place of hostPort.
	HostPortRange *PortRange `json:"hostPortRange,omitempty"`
	// Static, Dynamic, Passthrough, LoadBalancer or None. Unset: Static if a host port is given, else LoadBalancer.
	PortPolicy PortPolicy `json:"portPolicy,omitempty"`
	// UDP, TCP, or TCPUDP for both.
	// +kubebuilder:default=UDP
	Protocol Protocol `json:"protocol,omitempty"`
}

// PortRange is a range of ports that includes both ends.
//
// +kubebuilder:validation:XValidation:rule="self.minPort <= self.maxPort",message="minPort must not be above maxPort"
type PortRange struct {
	// The first port.
	// +required
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	MinPort int32 `json:"minPort"`
	// The last port.
	// +required
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	MaxPort int32 `json:"maxPort"`
}

// StatusPort is a port as players dial it.
type StatusPort struct {
	// The name from the spec.
	Name string `json:"name,omitempty"`
	// The port, or the first of a range.
	Port int32 `json:"port"`
	// UDP, TCP or TCPUDP.
	Protocol Protocol `json:"protocol,omitempty"`
}

// LoadBalancerStatus says where a server is reached from outside.
type LoadBalancerStatus struct {
	// A DNS name for the server.
	Domain string `json:"domain,omitempty"`
	// The addresses and their ports.
	// +nullable
	Ingress []LoadBalancerIngress `json:"ingress,omitempty"`
}

// LoadBalancerIngress is one outside address.
type LoadBalancerIngress struct {
	// The address.
	IP string `json:"ip,omitempty"`
	// The ports on it.
	// +nullable
	Ports []LoadBalancerPort `json:"ports,omitempty"`
}

// LoadBalancerPort maps an outside port or range to the game's own.
type LoadBalancerPort struct {
	// The name from the spec.
	Name string `json:"name,omitempty"`
	// The port that the game listens on.
	ContainerPort *int32 `json:"containerPort,omitempty"`
	// The port that players dial.
	ExternalPort *int32 `json:"externalPort,omitempty"`
	// A range in place of containerPort.
	ContainerPortRange *PortRange `json:"containerPortRange,omitempty"`
	// A range in place of externalPort.
	ExternalPortRange *PortRange `json:"externalPortRange,omitempty"`
	// UDP, TCP or TCPUDP.
	Protocol Protocol `json:"protocol,omitempty"`
}
