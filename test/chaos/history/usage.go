package history

import (
	"slices"
	"time"
)

// Usage is what Carrier held at one moment.
type Usage struct {
	At Time
	// Start counts Carrier's starts. Each frees whatever the last had leaked.
	Start                                             int
	Goroutines, Descriptors, Heap, Resident, DiskUsed float64
}

// Steady is how long one Carrier must have run for its usage to be judged. Its caches and its store fill in the first half.
const Steady = 8 * time.Minute

// leaks compares the last quarter of the last start's samples with the quarter that ends at their middle.
func (h *History) leaks() (found []Violation) {
	if len(h.Usage) == 0 {
		return nil
	}
	last := h.Usage[len(h.Usage)-1]
	samples := h.Usage[slices.IndexFunc(h.Usage, func(u Usage) bool { return u.Start == last.Start }):]
	if last.At-samples[0].At < Steady {
		return nil
	}
	quarter := len(samples) / 4
	before, after := Median(samples[quarter:2*quarter]), Median(samples[3*quarter:])
	const megabyte = 1 << 20
	for _, measure := range []struct {
		name                 string
		before, after, slack float64
	}{
		{"goroutines", before.Goroutines, after.Goroutines, 50},
		{"file descriptors", before.Descriptors, after.Descriptors, 20},
		{"bytes of heap", before.Heap, after.Heap, 16 * megabyte},
		{"resident bytes", before.Resident, after.Resident, 32 * megabyte},
		// The store's log comes and goes in files of this size.
		{"bytes on disk", before.DiskUsed, after.DiskUsed, 64 * megabyte},
	} {
		if measure.after > 1.1*measure.before+measure.slack {
			found = append(found, violation(Leak, "%s grew from %.0f to %.0f", measure.name, measure.before, measure.after))
		}
	}
	return found
}

// Median is the median of each measure, at the time of the last sample.
func Median(samples []Usage) Usage {
	of := func(measure func(Usage) float64) float64 {
		values := make([]float64, len(samples))
		for i, u := range samples {
			values[i] = measure(u)
		}
		slices.Sort(values)
		return values[len(values)/2]
	}
	last := samples[len(samples)-1]
	return Usage{
		At: last.At, Start: last.Start,
		Goroutines: of(func(u Usage) float64 { return u.Goroutines }), Descriptors: of(func(u Usage) float64 { return u.Descriptors }),
		Heap: of(func(u Usage) float64 { return u.Heap }), Resident: of(func(u Usage) float64 { return u.Resident }),
		DiskUsed: of(func(u Usage) float64 { return u.DiskUsed }),
	}
}
