package store

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// takeTurn waits for this process's other conditional write to the object, if there is one. It
// returns the conflict that the API server would, if the store already has a later version. So a
// game and a controller that write at the same moment cost no rejected request.
func (s *Store[T]) takeTurn(ctx context.Context, object T) (done func(), err error) {
	turn := make(chan struct{})
	for {
		other, taken := s.turns.LoadOrStore(object.GetUID(), turn)
		if !taken {
			break
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	done = func() {
		s.turns.Delete(object.GetUID())
		close(turn)
	}
	if current, ok := s.Get(client.ObjectKeyFromObject(object)); ok && Newer(current.GetResourceVersion(), object.GetResourceVersion()) {
		done()
		return nil, apierrors.NewConflict(schema.GroupResource{Resource: s.resource}, object.GetName(), errors.New("it has changed"))
	}
	return done, nil
}
