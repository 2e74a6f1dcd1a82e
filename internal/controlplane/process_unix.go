//go:build unix

package controlplane

import "syscall"

// ownProcessGroup keeps a terminal's Ctrl-C from the program, so that Stop decides the order.
func ownProcessGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
