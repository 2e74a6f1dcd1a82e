package registration

import (
	"testing"
)

func TestNext(t *testing.T) {
	loaded := facts{standing: managed, uid: "a", version: "v1", generation: 1}
	for name, c := range map[string]struct {
		change           func(*facts)
		claimed          bool
		running, stopped action
	}{
		"nothing":                  {func(*facts) {}, true, keep, start},
		"a new generation":         {func(f *facts) { f.generation++ }, true, reload, start},
		"terminating":              {func(f *facts) { f.terminating = true }, true, keep, start},
		"a new UID":                {func(f *facts) { f.uid = "b" }, true, stop, start},
		"a new version":            {func(f *facts) { f.version = "v2" }, true, stop, start},
		"an obstacle":              {func(f *facts) { f.obstacle = "any" }, true, stop, keep},
		"gone":                     {func(f *facts) { *f = facts{} }, true, stop, keep},
		"outside the selector":     {func(f *facts) { f.standing = elsewhere }, true, stop, keep},
		"unlabelled":               {func(f *facts) { f.standing = unlabelled }, true, stop, start},
		"unlabelled and unclaimed": {func(f *facts) { f.standing = unlabelled }, false, stop, keep},
	} {
		seen := loaded
		c.change(&seen)
		if running, stopped := next(&loaded, seen, c.claimed), next(nil, seen, c.claimed); running != c.running || stopped != c.stopped {
			t.Errorf("%s: got %d and %d, want %d and %d", name, running, stopped, c.running, c.stopped)
		}
	}
}
