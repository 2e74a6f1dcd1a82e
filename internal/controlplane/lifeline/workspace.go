// Package lifeline runs programs that cannot outlive this process, even when it is killed.
package lifeline

import (
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

//go:embed launch.sh
var launchScript []byte

// User is an account other than this process's. Only root can act as one.
type User struct{ UID, GID int }

// Workspace is a temporary directory, together with the lifeline that launch.sh watches.
// Cutting that, or the death of this process, kills the programs launched from it and removes the directory.
type Workspace struct {
	// Dir is an absolute path.
	Dir string
	// Line must be the standard output of every Launcher.
	Line *os.File

	user *User
	cut  func() error

	mu       sync.Mutex
	launched map[string]int
}

// NewWorkspace creates a directory in parent. It belongs to user, whose programs then run in it; nil means this process's.
func NewWorkspace(parent, prefix string, user *User) (*Workspace, error) {
	parent, err := filepath.Abs(parent)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(parent, prefix)
	if err != nil {
		return nil, err
	}
	line, held, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	w := &Workspace{Dir: dir, Line: line, user: user, cut: sync.OnceValue(held.Close), launched: map[string]int{}}
	bin := filepath.Join(dir, "bin")
	if err := errors.Join(os.Mkdir(bin, 0o700), w.handOver(bin), w.handOver(dir)); err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

// Cut kills every program. It is safe at any time.
func (w *Workspace) Cut() error { return w.cut() }

// Close cuts the lifeline and removes the directory. It must not overlap a launch.
func (w *Workspace) Close() error {
	return errors.Join(w.cut(), w.Line.Close(), os.RemoveAll(w.Dir))
}

// WriteFile creates a file that only the workspace's user can read, and returns its path.
func (w *Workspace) WriteFile(name string, content []byte) (string, error) {
	return w.create(name, content, 0o600)
}

func (w *Workspace) create(name string, content []byte, mode os.FileMode) (string, error) {
	path := filepath.Join(w.Dir, name)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return "", err
	}
	_, err = file.Write(content)
	return path, errors.Join(err, file.Close(), w.handOver(path))
}

func (w *Workspace) handOver(path string) error {
	if w.user == nil {
		return nil
	}
	return os.Lchown(path, w.user.UID, w.user.GID)
}

// Launcher is the path of a copy of launch.sh.
type Launcher string

// NewLauncher wraps a program for a caller that starts it by itself.
func (w *Workspace) NewLauncher(program string) (Launcher, error) {
	program, err := filepath.Abs(program)
	if err != nil {
		return "", err
	}
	name := w.uniqueName(filepath.Base(program))
	if err := os.Symlink(program, filepath.Join(w.Dir, "bin", name)); err != nil {
		return "", err
	}
	path, err := w.create(name, launchScript, 0o700)
	return Launcher(path), err
}

func (w *Workspace) uniqueName(name string) string {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.launched[name]++
	if n := w.launched[name]; n > 1 {
		return fmt.Sprintf("%s-%d", name, n)
	}
	return name
}

// LogTail returns the end of the program's output under a heading, or nothing if it wrote none.
func (l Launcher) LogTail() string {
	log := l.log()
	if len(log) == 0 {
		return ""
	}
	return fmt.Sprintf("\nThe log of %s ends:\n%s", filepath.Base(string(l)), Tail(log))
}

func (l Launcher) log() []byte {
	log, _ := os.ReadFile(string(l) + ".log") // A program that never started has none.
	return log
}

// Tail returns as many of the last lines of a program's output as suit an error message.
func Tail(output []byte) string {
	const keep = 30
	lines := strings.Split(strings.TrimSpace(string(output)), "\n")
	return strings.Join(lines[max(0, len(lines)-keep):], "\n")
}
