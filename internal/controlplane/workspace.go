package controlplane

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
var launchScript string

// workspace is a plane's temporary directory, together with the lifeline that launch.sh watches.
// Cutting that, or the death of this process, kills the programs launched from it and removes the directory.
type workspace struct {
	dir      string
	lifeline *os.File // The standard output of every launcher.
	cut      func() error

	mu       sync.Mutex
	launched map[string]int
}

func newWorkspace() (*workspace, error) {
	temp, err := filepath.Abs(os.TempDir())
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(temp, "registrar-controlplane-")
	if err != nil {
		return nil, err
	}
	lifeline, held, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	w := &workspace{dir: dir, lifeline: lifeline, cut: sync.OnceValue(held.Close), launched: map[string]int{}}
	if err := os.Mkdir(filepath.Join(dir, "bin"), 0o700); err != nil {
		return nil, errors.Join(err, w.close())
	}
	return w, nil
}

// close must not overlap a launch, unlike cut.
func (w *workspace) close() error {
	return errors.Join(w.cut(), w.lifeline.Close(), os.RemoveAll(w.dir))
}

// launcher is the path of a copy of launch.sh.
type launcher string

func (w *workspace) newLauncher(program string) (launcher, error) {
	program, err := filepath.Abs(program)
	if err != nil {
		return "", err
	}
	name := w.uniqueName(filepath.Base(program))
	if err := os.Symlink(program, filepath.Join(w.dir, "bin", name)); err != nil {
		return "", err
	}
	path := filepath.Join(w.dir, name)
	return launcher(path), writeExecutable(path, strings.NewReader(launchScript))
}

func (w *workspace) uniqueName(name string) string {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.launched[name]++
	if n := w.launched[name]; n > 1 {
		return fmt.Sprintf("%s-%d", name, n)
	}
	return name
}

// logTail returns the end of the program's output under a heading, or nothing if it wrote none.
func (l launcher) logTail() string {
	log, err := os.ReadFile(string(l) + ".log")
	if err != nil || len(log) == 0 {
		return ""
	}
	return fmt.Sprintf("\nThe log of %s ends:\n%s", filepath.Base(string(l)), tail(log))
}

func tail(output []byte) string {
	const keep = 30
	lines := strings.Split(strings.TrimSpace(string(output)), "\n")
	return strings.Join(lines[max(0, len(lines)-keep):], "\n")
}
