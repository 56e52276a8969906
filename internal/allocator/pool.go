package allocator

import (
	"container/list"
	"math"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/third_party/forked/golang/btree"

	"github.com/carrier-gs/carrier/pkg/apis/carrier/v1alpha1"
)

const (
	// Each pool is kept up to date with every change of its servers, so their number is bounded.
	maxPools    = 10_000
	unusedPools = 256
	treeDegree  = 8
)

// pool is the servers that one selector matches, and the claims that wait for one of them. It is
// made on the selector's first use, from the servers that have its rarest label.
type pool struct {
	id       poolID
	selector labels.Selector
	anchors  []term
	members  sets.Set[*server]
	groups   map[rank]*group
	order    *btree.BTree[*group]
	queue    *btree.BTree[*change]

	users  int
	unused *list.Element
}

type poolID struct{ namespace, selector string }

// term is a label in a namespace. With anyValue it is the label's key, and with no key the namespace.
type term struct{ namespace, key, value string }

// anyValue is not valid in a label.
const anyValue = "*"

func termsOf(gs *v1alpha1.GameServer) []term {
	terms := []term{{namespace: gs.Namespace}}
	for key, value := range gs.Labels {
		terms = append(terms, term{gs.Namespace, key, value}, term{gs.Namespace, key, anyValue})
	}
	return terms
}

// acquire returns the selectors' pools, which stay until relinquish.
func (x *index) acquire(namespace string, selectors []labels.Selector) ([]*pool, error) {
	var pools []*pool
	for _, selector := range selectors {
		name := poolID{namespace, selector.String()}
		p := x.pools[name]
		switch {
		case p == nil && len(x.pools)-x.unused.Len() >= maxPools:
			x.relinquish(pools)
			return nil, status.Error(codes.ResourceExhausted, "the limit of 10,000 different selectors in use at once has been reached")
		case p == nil:
			p = x.newPool(name, selector)
		case p.users == 0:
			x.unused.Remove(p.unused)
		}
		p.users++
		pools = append(pools, p)
	}
	return pools, nil
}

func (x *index) relinquish(pools []*pool) {
	for _, p := range pools {
		if p.users--; p.users == 0 {
			p.unused = x.unused.PushFront(p)
		}
	}
	for x.unused.Len() > unusedPools {
		p := x.unused.Remove(x.unused.Back()).(*pool)
		delete(x.pools, p.id)
		for _, t := range p.anchors {
			drop(x.anchored, t, p)
		}
		for s := range p.members {
			if s.pools.Delete(p); s.offered {
				x.leaveGroup(p, s)
			}
		}
	}
}

func (x *index) newPool(name poolID, selector labels.Selector) *pool {
	p := &pool{
		id: name, selector: selector, anchors: x.rarest(name.namespace, selector),
		members: sets.Set[*server]{}, groups: map[rank]*group{},
		order: btree.New(treeDegree, (*group).before),
		queue: btree.New(treeDegree, func(a, b *change) bool { return a.sequence < b.sequence }),
	}
	x.pools[name] = p
	for _, t := range p.anchors {
		add(x.anchored, t, p)
		for s := range x.labelled[t] {
			x.admit(p, s)
		}
	}
	return p
}

// rarest returns terms of which each match of the selector has one, and as few other servers as can be.
func (x *index) rarest(namespace string, selector labels.Selector) []term {
	best, fewest := []term{{namespace: namespace}}, math.MaxInt
	requirements, _ := selector.Requirements()
	for _, r := range requirements {
		var values []string
		switch r.Operator() {
		case selection.Equals, selection.DoubleEquals, selection.In:
			values = r.Values().List()
		case selection.Exists, selection.GreaterThan, selection.LessThan:
			values = []string{anyValue}
		default:
			continue
		}
		terms, count := make([]term, len(values)), 0
		for i, value := range values {
			terms[i] = term{namespace, r.Key(), value}
			count += len(x.labelled[terms[i]])
		}
		if count < fewest {
			best, fewest = terms, count
		}
	}
	return best
}

func (x *index) admit(p *pool, s *server) {
	if p.selector.Matches(labels.Set(s.gs.Labels)) {
		p.members.Insert(s)
		if s.pools.Insert(p); s.offered {
			x.joinGroup(p, s)
		}
	}
}
