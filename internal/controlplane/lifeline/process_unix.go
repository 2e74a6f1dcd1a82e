//go:build unix

package lifeline

import "syscall"

func processAttributes(user *User) *syscall.SysProcAttr {
	// A group of its own keeps a terminal's Ctrl-C from the program, so that its owner decides the order.
	attributes := &syscall.SysProcAttr{Setpgid: true}
	if user != nil {
		attributes.Credential = &syscall.Credential{Uid: uint32(user.UID), Gid: uint32(user.GID)}
	}
	return attributes
}
