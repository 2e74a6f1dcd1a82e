package controlplane

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"syscall"
	"time"
)

// Process is a program that runs beside a plane and never outlives it.
type Process struct {
	launcher  launcher
	cmd       *exec.Cmd
	terminate context.CancelFunc
	exited    chan struct{}
}

// StartProcess runs a program until it or the plane is stopped. Its output goes to a log.
func (p *Plane) StartProcess(program string, args ...string) (*Process, error) {
	program, err := exec.LookPath(program)
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopped {
		return nil, errors.New("the control plane has stopped")
	}
	launcher, err := p.workspace.newLauncher(program)
	if err != nil {
		return nil, fmt.Errorf("start %s: %w", program, err)
	}

	ctx, terminate := context.WithCancel(context.Background())
	cmd := exec.CommandContext(ctx, "/bin/sh", append([]string{string(launcher)}, args...)...)
	cmd.Stdout = p.workspace.lifeline
	cmd.SysProcAttr = ownProcessGroup()
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = stopTimeout
	if err := cmd.Start(); err != nil {
		terminate()
		return nil, fmt.Errorf("start %s: %w", program, err)
	}
	process := &Process{launcher: launcher, cmd: cmd, terminate: terminate, exited: make(chan struct{})}
	go func() {
		defer close(process.exited)
		_ = cmd.Wait() // Err reads the outcome from ProcessState, where a clean exit after SIGTERM is no error.
	}()
	p.processes = append(p.processes, process)
	return process, nil
}

// stopTimeout is how long a program has between SIGTERM and SIGKILL.
const stopTimeout = 40 * time.Second

// PID is the program's process ID.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Err is nil while the program runs, and then says how it ended.
func (p *Process) Err() error {
	select {
	case <-p.exited:
		return fmt.Errorf("process %d has ended: %s", p.PID(), p.cmd.ProcessState)
	default:
		return nil
	}
}

// LogTail is the end of the program's output, ready to append to an error. It is empty once the plane has stopped.
func (p *Process) LogTail() string { return p.launcher.logTail() }

// Stop sends SIGTERM and waits. It returns an error unless the program exits with status 0.
func (p *Process) Stop() error {
	p.terminate()
	<-p.exited
	if p.cmd.ProcessState.Success() {
		return nil
	}
	return p.Err()
}
