package drivertest_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/crd-registrar/registrar/pkg/driver"
	"github.com/crd-registrar/registrar/pkg/driver/drivertest"
)

func TestTheManualShowsThisFile(t *testing.T) {
	g := NewWithT(t)
	manual, manualErr := os.ReadFile("../../../docs/drivers.md")
	source, sourceErr := os.ReadFile("manual_test.go")
	g.Expect(errors.Join(manualErr, sourceErr)).To(Succeed())
	blocks := regexp.MustCompile("(?s)```go\n(.*?)```").FindAllSubmatch(manual, -1)
	g.Expect(blocks).NotTo(BeEmpty())
	for _, block := range blocks {
		g.Expect(string(source)).To(ContainSubstring(string(block[1])))
	}
}

// notes keeps each object's spec.text in a file. The file is named by the object's UID, so it can be no one else's.
type notes struct{ dir string }

func (n notes) file(req *driver.Request) (path, text string) {
	text, _, _ = unstructured.NestedString(req.Object.Object, "spec", "text")
	return filepath.Join(n.dir, string(req.Object.GetUID())), text
}

func (n notes) Observe(_ context.Context, req *driver.Request) (driver.Observation, error) {
	path, text := n.file(req)
	found, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return driver.Observation{}, nil
	}
	result := driver.Result{Status: map[string]any{"path": path}}
	return driver.Observation{Exists: true, UpToDate: string(found) == text, Result: result}, err
}

func (n notes) Apply(_ context.Context, req *driver.Request, _ driver.Observation) (driver.Result, error) {
	path, text := n.file(req)
	return driver.Result{Status: map[string]any{"path": path}}, os.WriteFile(path, []byte(text), 0o600)
}

func (n notes) Delete(_ context.Context, req *driver.Request) (driver.Result, error) {
	path, _ := n.file(req)
	return driver.Result{}, os.RemoveAll(path)
}

func TestNotes(t *testing.T) {
	drivertest.Run(t, func(t *testing.T) drivertest.Subject {
		dir := t.TempDir()
		return drivertest.Subject{
			NewDriver: func() driver.Driver { return notes{dir} },
			Object:    &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"text": "hello"}}},
			List: func() map[string]string {
				texts := map[string]string{}
				paths, _ := filepath.Glob(filepath.Join(dir, "*"))
				for _, path := range paths {
					text, _ := os.ReadFile(path)
					texts[path] = string(text)
				}
				return texts
			},
			Edits: []func(*unstructured.Unstructured){
				func(note *unstructured.Unstructured) { note.Object["spec"] = map[string]any{"text": "goodbye"} },
			},
		}
	})
}
