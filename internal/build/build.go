// Package build says which build of Carrier this is.
package build

// Version is set by the Makefile.
var Version = "dev"
