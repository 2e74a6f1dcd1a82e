package drivertest

import "errors"

var (
	errKilled    = errors.New("drivertest: the manager was killed")
	errNotStored = errors.New("drivertest: the checkpoint was not stored")
)

// fault strikes once, at the nth of the points where an object's turns can go wrong. The zero value never strikes.
type fault struct {
	countdown int
	struck    string // where
	killed    bool   // in the present turn
	// returnedOnce keeps a driver that is polled from having a point for each poll.
	returnedOnce bool
}

func (f *fault) strikes(where string) bool {
	if f.countdown--; f.countdown == 0 {
		f.struck = where
	}
	return f.countdown == 0
}

// checkpoint stands around store. A driver cannot be stopped in mid-call, so a kill cancels its context, refuses its
// later checkpoints and discards its result.
func (f *fault) checkpoint(store, cancel func()) error {
	switch {
	case f.killed:
	case f.strikes("a checkpoint failed, and the manager lived on"):
		return errNotStored
	case f.strikes("the manager was killed before a checkpoint was stored"):
	default:
		store()
		if !f.strikes("the manager was killed after a checkpoint was stored") {
			return nil
		}
	}
	f.killed = true
	cancel()
	return errKilled
}

// returned is the point between a call's success and the write of its result.
func (f *fault) returned(method string, err error) {
	if err == nil && !f.killed && !f.returnedOnce {
		f.returnedOnce = true
		f.killed = f.strikes("the manager was killed after " + method + " returned")
	}
}
