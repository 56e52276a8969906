// Package demand is where the allocator tells the autoscaler of requests that wait for a slot.
// Both run on the leader, and a waiting request does not outlive it, so nothing is stored.
package demand

import (
	"sync"

	"k8s.io/apimachinery/pkg/types"
)

// Board counts the slots that are waited for, by Squad. The zero value is ready to use.
type Board struct {
	mu          sync.Mutex
	waiting     map[types.NamespacedName]int
	subscribers []func(squad types.NamespacedName)
}

// Add changes a Squad's count by that many slots, which may be negative.
func (b *Board) Add(squad types.NamespacedName, slots int) {
	b.mu.Lock()
	if b.waiting == nil {
		b.waiting = map[types.NamespacedName]int{}
	}
	if b.waiting[squad] += slots; b.waiting[squad] == 0 {
		delete(b.waiting, squad)
	}
	subscribers := b.subscribers
	b.mu.Unlock()

	for _, changed := range subscribers {
		changed(squad)
	}
}

// Waiting is how many slots of the Squad are waited for.
func (b *Board) Waiting(squad types.NamespacedName) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.waiting[squad]
}

// Subscribe has changed called after each Add. It must not block.
func (b *Board) Subscribe(changed func(squad types.NamespacedName)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.subscribers = append(b.subscribers, changed)
}
