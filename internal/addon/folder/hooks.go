package folder

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/crd-registrar/registrar/internal/addon/values"
	"github.com/crd-registrar/registrar/internal/manifest"
)

// Executable is a hook, or the enabled script.
type Executable struct {
	// Name is the path from the module's folder, with slashes.
	Name string
	// Path is absolute.
	Path string
	// Interpreter runs Path, if it is set.
	Interpreter string
}

func (m *reading) executables() {
	dir, prefix, skipped := filepath.Join(m.absolute, "hooks"), "hooks/", []string{"lib", "venv"}
	if m.Name == values.Global && !exists(dir) {
		// On some mounts every file is executable, a template too.
		dir, prefix, skipped = m.absolute, "", append(skipped, "templates", "charts", "crds", "openapi")
	}
	if script := filepath.Join(m.absolute, "enabled"); m.Name != values.Global && exists(script) {
		m.EnabledScript = &Executable{Name: "enabled", Path: script}
		if info, err := os.Stat(script); err == nil && lacksExecuteBit(info) {
			m.refuse(filepath.Join(m.Path, "enabled"), errors.New("is not executable; run chmod +x on it"))
		} else {
			m.refuse(filepath.Join(m.Path, "enabled"), CheckScript(*m.EnabledScript))
		}
	}
	if !exists(dir) {
		return
	}
	python := filepath.Join(dir, "venv", "bin", "python3")
	m.walk(dir, func(folder string) bool { return !slices.Contains(skipped, folder) }, func(name string, info fs.FileInfo) {
		if hasExtension(name, ".yaml", ".yml", ".json", ".md", ".txt") || IsLeftover(name) {
			return
		}
		hook := Executable{Name: prefix + name, Path: filepath.Join(dir, name)}
		shown := filepath.Join(m.Path, hook.Name)
		if info.Mode()&0o111 == 0 {
			if lacksExecuteBit(info) && looksLikeHook(hook.Path) {
				m.Problems = append(m.Problems, manifest.Problem{File: shown, Warning: true, Message: "is not run, since it is not executable; run chmod +x on it"})
			}
			return
		}
		if hasExtension(name, ".py") && exists(python) {
			hook.Interpreter = python
		}
		m.refuse(shown, CheckScript(hook))
		m.Hooks = append(m.Hooks, hook)
	})
	slices.SortFunc(m.Hooks, func(a, b Executable) int { return cmp.Compare(a.Name, b.Name) })
}
