package apply

import (
	"sync"

	"k8s.io/apimachinery/pkg/types"
)

// flight is a write of a child that is under way.
type flight struct {
	owner types.NamespacedName
	child Ref
}

// flights says of each whether it has muted an event.
type flights struct {
	mu    sync.Mutex
	muted map[flight]bool
}

func (all *flights) begin(f flight) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.muted == nil {
		all.muted = map[flight]bool{}
	}
	all.muted[f] = false
}

// mute reports whether f is under way.
func (all *flights) mute(f flight) bool {
	all.mu.Lock()
	defer all.mu.Unlock()
	_, flying := all.muted[f]
	if flying {
		all.muted[f] = true
	}
	return flying
}

func (all *flights) end(f flight) (muted bool) {
	all.mu.Lock()
	defer all.mu.Unlock()
	muted = all.muted[f]
	if delete(all.muted, f); len(all.muted) == 0 {
		all.muted = nil // A kind at rest keeps no map.
	}
	return muted
}
