package expr

import "errors"

// Cause says why an expression has no value.
type Cause int

// The causes. Only the last three can pass without an edit of the object.
const (
	// Missing is a key or an index that the object itself lacks.
	Missing Cause = iota
	// SwitchedOff is a member of a Directory that is absent on purpose. It is the only one that has() takes for false.
	SwitchedOff
	AwaitsChild
	AwaitsInput
	NotFound
)

// UnresolvedError says that a value is not there.
type UnresolvedError struct {
	Cause Cause
	// Undecided says that what is awaited may yet turn out to be switched off.
	Undecided bool
	Err       error
}

func (e *UnresolvedError) Error() string { return e.Err.Error() }

// Waits reports whether the value may be yet to come. It is false for nil.
func (e *UnresolvedError) Waits() bool { return e != nil && e.Cause > SwitchedOff }

// IsOff reports whether the value is absent on purpose. It is false for nil.
func (e *UnresolvedError) IsOff() bool { return e != nil && e.Cause == SwitchedOff }

// Unresolved returns the UnresolvedError in err, or nil.
func Unresolved(err error) *UnresolvedError {
	unresolved, _ := errors.AsType[*UnresolvedError](err)
	return unresolved
}

func causeOf(origin Origin) Cause {
	switch {
	case origin&FromInput != 0:
		return AwaitsInput
	case origin&FromChild != 0:
		return AwaitsChild
	}
	return Missing
}

// limitError ends a fill at once, since the fields after it could each cost as much.
type limitError struct{ error }

func isOverLimit(err error) bool {
	return err != nil && errors.As(err, new(limitError))
}

// decisive returns the error that decides what becomes of a template with both. What is or may be switched off
// outweighs a mistake: the object usually lacks the fields of a feature that it does not ask for.
func decisive(first, second error) error {
	weight := func(err error) int {
		switch unresolved := Unresolved(err); {
		case err == nil:
			return 0
		case unresolved.IsOff():
			return 4
		case !unresolved.Waits():
			return 2
		case unresolved.Undecided:
			return 3
		}
		return 1
	}
	if second != nil && weight(second) > weight(first) {
		return second
	}
	return first
}
