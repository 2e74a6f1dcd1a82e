//go:build !unix

package controlplane

import "syscall"

// ownProcessGroup lets commands that import this package build where no plane can run.
func ownProcessGroup() *syscall.SysProcAttr { return nil }
