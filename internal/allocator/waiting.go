package allocator

// Waiting counts the requests that wait for a slot.
func (a *Allocator) Waiting() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.waiting
}
