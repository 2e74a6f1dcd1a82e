// Package toolcache has what it takes to install programs into a cache that several processes share.
package toolcache

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/crd-registrar/registrar/internal/controlplane/lifeline"
)

// Micromamba is the program that Conda needs on PATH.
const Micromamba = "micromamba"

// Lock creates the cache and waits until no other process installs into it.
func Lock(ctx context.Context, cache string) (io.Closer, error) {
	if err := os.MkdirAll(cache, 0o755); err != nil {
		return nil, fmt.Errorf("create the cache: %w", err)
	}
	lock := flock.New(filepath.Join(cache, "lock"))
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return nil, fmt.Errorf("lock %s: %w", lock.Path(), err)
	}
	return lock, nil
}

// Conda installs packages from conda-forge, and from no other channel, into prefix. It downloads into scratch.
func Conda(ctx context.Context, prefix, scratch string, packages ...string) error {
	return Run(ctx, scratch, Micromamba, append([]string{"create", "--yes", "--quiet",
		"--root-prefix", filepath.Join(scratch, "micromamba"), "--prefix", prefix,
		"--override-channels", "--channel", "conda-forge"}, packages...)...)
}

// Run runs an installer in dir, and quotes its output if it fails.
func Run(ctx context.Context, dir, tool string, args ...string) error {
	cmd := exec.CommandContext(ctx, tool, args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "GOWORK=off")
	cmd.WaitDelay = time.Second
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s %s: %w\n%s", tool, args[0], err, lifeline.Tail(output))
	}
	return nil
}
