package cli

import "errors"

// errDifferent gives diff its exit status of 1.
var errDifferent = errors.New("there are differences")
