// Package testenv tells tests what their surroundings offer. Only tests may import it.
package testenv

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

const noSkipVariable = "REGISTRAR_NO_SKIP"

// Missing ends a test that needs something which is not installed. It skips, or fails when REGISTRAR_NO_SKIP is 1.
func Missing(t testing.TB, format string, args ...any) {
	t.Helper()
	message := fmt.Sprintf(format, args...)
	if os.Getenv(noSkipVariable) == "1" {
		t.Fatalf("%s (%s=1 forbids skipping)", message, noSkipVariable)
	}
	t.Skip(message)
}

// SharedData returns the path of ../shared/data/name, seen from the module root. That folder is no part of the
// repository, so the test is skipped where ../shared is absent, whatever REGISTRAR_NO_SKIP says.
func SharedData(t testing.TB, name string) string {
	t.Helper()
	shared := filepath.Join(ModuleRoot(t), "..", "shared")
	if _, err := os.Stat(shared); errors.Is(err, fs.ErrNotExist) {
		t.Skipf("needs outside data in %s", shared)
	}
	path := filepath.Join(shared, "data", name)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("outside data is incomplete: %v", err)
	}
	return path
}

// ModuleRoot returns the nearest directory, from the working directory upwards, that has a go.mod.
func ModuleRoot(t testing.TB) string {
	t.Helper()
	start, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for dir := start; ; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			t.Fatalf("no go.mod in or above %s", start)
		}
	}
}
