// Package carrier names the API group of Carrier's resources.
package carrier

// GroupName is the API group, and the prefix of Carrier's labels and annotations.
const GroupName = "carrier.ocgi.dev"
