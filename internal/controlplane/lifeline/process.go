package lifeline

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"syscall"
	"time"
)

// StopTimeout is how long a program has between its stop signal and SIGKILL.
const StopTimeout = 40 * time.Second

// Command says what to run.
type Command struct {
	Program string
	Args    []string
	// Env replaces the environment, unless it is nil.
	Env []string
	// Dir is the working directory. The default is this process's.
	Dir string
	// StopSignal asks the program to end. The default is SIGTERM.
	StopSignal syscall.Signal
}

// Process is a program that never outlives its workspace.
type Process struct {
	launcher  Launcher
	cmd       *exec.Cmd
	terminate context.CancelFunc
	exited    chan struct{}
}

// Start runs a program until it is stopped or the lifeline is cut. Its output goes to a log.
func (w *Workspace) Start(c Command) (*Process, error) {
	program, err := exec.LookPath(c.Program)
	if err != nil {
		return nil, err
	}
	launcher, err := w.NewLauncher(program)
	if err != nil {
		return nil, fmt.Errorf("start %s: %w", program, err)
	}

	ctx, terminate := context.WithCancel(context.Background())
	cmd := exec.CommandContext(ctx, "/bin/sh", append([]string{string(launcher)}, c.Args...)...)
	cmd.Env, cmd.Dir = c.Env, c.Dir
	cmd.Stdout = w.Line
	cmd.SysProcAttr = processAttributes(w.user)
	cmd.Cancel = func() error { return cmd.Process.Signal(cmp.Or(c.StopSignal, syscall.SIGTERM)) }
	cmd.WaitDelay = StopTimeout
	if err := cmd.Start(); err != nil {
		terminate()
		return nil, fmt.Errorf("start %s: %w", program, err)
	}
	process := &Process{launcher: launcher, cmd: cmd, terminate: terminate, exited: make(chan struct{})}
	go func() {
		defer close(process.exited)
		_ = cmd.Wait() // Err reads the outcome from ProcessState, where a clean exit after the stop signal is no error.
	}()
	return process, nil
}

// Run waits for a program's end, or stops it when ctx ends, and returns its output.
func (w *Workspace) Run(ctx context.Context, c Command) (string, error) {
	process, err := w.Start(c)
	if err != nil {
		return "", err
	}
	select {
	case <-process.exited:
	case <-ctx.Done():
	}
	if err := cmp.Or(process.Stop(), context.Cause(ctx)); err != nil {
		return "", fmt.Errorf("run %s: %w%s", c.Program, err, process.LogTail())
	}
	return string(process.launcher.log()), nil
}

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

// LogTail is the end of the program's output, ready to append to an error. It is empty once the workspace is gone.
func (p *Process) LogTail() string { return p.launcher.LogTail() }

// Stop sends the stop signal and waits. It returns an error unless the program exits with status 0.
func (p *Process) Stop() error {
	p.terminate()
	<-p.exited
	if p.cmd.ProcessState.Success() {
		return nil
	}
	return p.Err()
}
