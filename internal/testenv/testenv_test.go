package testenv_test

import (
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/crd-registrar/registrar/internal/testenv"
)

type outcome string

const (
	passed  outcome = "passed"
	skipped outcome = "skipped"
	failed  outcome = "failed"
)

// recorder notes how a test would have ended.
type recorder struct {
	testing.TB
	outcome outcome
}

func (r *recorder) Skip(...any)           { r.end(skipped) }
func (r *recorder) Skipf(string, ...any)  { r.end(skipped) }
func (r *recorder) Fatalf(string, ...any) { r.end(failed) }

func (r *recorder) end(o outcome) {
	r.outcome = o
	runtime.Goexit()
}

func outcomeOf(t *testing.T, test func(testing.TB)) outcome {
	r := &recorder{TB: t, outcome: passed}
	var running sync.WaitGroup
	running.Go(func() { test(r) })
	running.Wait()
	return r.outcome
}

func TestMissing(t *testing.T) {
	for noSkip, want := range map[string]outcome{"": skipped, "1": failed} {
		t.Setenv("REGISTRAR_NO_SKIP", noSkip)
		got := outcomeOf(t, func(t testing.TB) { testenv.Missing(t, "needs %s", "a server") })
		NewWithT(t).Expect(got).To(Equal(want), "REGISTRAR_NO_SKIP=%s", noSkip)
	}
}

func TestSharedData(t *testing.T) {
	g := NewWithT(t)
	t.Setenv("REGISTRAR_NO_SKIP", "1")
	parent := t.TempDir()
	pkg := filepath.Join(parent, "module", "internal", "pkg")
	g.Expect(os.MkdirAll(pkg, 0o700)).To(Succeed())
	g.Expect(os.WriteFile(filepath.Join(parent, "module", "go.mod"), nil, 0o600)).To(Succeed())
	t.Chdir(pkg)
	var path string
	lookUp := func(t testing.TB) { path = testenv.SharedData(t, "cases") }

	g.Expect(outcomeOf(t, lookUp)).To(Equal(skipped), "with no shared folder")

	g.Expect(os.Mkdir(filepath.Join(parent, "shared"), 0o700)).To(Succeed())
	g.Expect(outcomeOf(t, lookUp)).To(Equal(failed), "with a shared folder that lacks the data")

	want := filepath.Join(parent, "shared", "data", "cases")
	g.Expect(os.MkdirAll(want, 0o700)).To(Succeed())
	g.Expect(outcomeOf(t, lookUp)).To(Equal(passed))
	g.Expect(path).To(Equal(want))
}
