//go:build !unix

package lifeline

import "syscall"

// processAttributes lets commands that import this package build where launch.sh cannot run.
func processAttributes(*User) *syscall.SysProcAttr { return nil }
