package util

import "maps"

// Merge returns a new, non-nil map with the entries of both. Where both have a key, two wins.
func Merge(one, two map[string]string) map[string]string {
	merged := make(map[string]string, len(one)+len(two))
	maps.Copy(merged, one)
	maps.Copy(merged, two)
	return merged
}
