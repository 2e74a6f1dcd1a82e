package testserver

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/crd-registrar/registrar/internal/controlplane/toolcache"
)

// rootCache serves root, whose home the unprivileged servers cannot enter.
const rootCache = "/var/cache"

var errNoInstaller = errors.New(toolcache.Micromamba + " is not on PATH")

func cacheDir() (string, error) {
	dir := rootCache
	if !isRoot() {
		var err error
		if dir, err = os.UserCacheDir(); err != nil {
			return "", err
		}
	}
	return filepath.Join(dir, "registrar-testserver"), nil
}

// install returns the bin directory of an environment with the packages, which it adds to the cache if need be.
func install(ctx context.Context, cache string, packages []string) (string, error) {
	name := strings.ReplaceAll(strings.Join(packages, "-"), "=", "-")
	prefix := filepath.Join(cache, name+"-"+runtime.GOOS+"-"+runtime.GOARCH)
	bin := filepath.Join(prefix, "bin")
	// An environment holds its own path, so it cannot be built aside and renamed.
	marker := filepath.Join(prefix, "complete")
	if _, err := os.Stat(marker); err == nil {
		return bin, nil
	}
	if _, err := exec.LookPath(toolcache.Micromamba); err != nil {
		return "", errNoInstaller
	}
	lock, err := toolcache.Lock(ctx, cache)
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if _, err := os.Stat(marker); err == nil {
		return bin, nil
	}

	scratch := filepath.Join(cache, "scratch")
	if err := errors.Join(os.RemoveAll(prefix), os.RemoveAll(scratch), os.Mkdir(scratch, 0o700)); err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	if err := toolcache.Conda(ctx, prefix, scratch, packages...); err != nil {
		return "", err
	}
	if isRoot() {
		if err := errors.Join(os.Chmod(cache, 0o755), openDirectories(prefix)); err != nil {
			return "", fmt.Errorf("let the servers' user read %s: %w", prefix, err)
		}
	}
	return bin, os.WriteFile(marker, nil, 0o600)
}

// openDirectories undoes a strict umask. The files that a server needs have their packages' modes.
func openDirectories(tree string) error {
	return filepath.WalkDir(tree, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		return os.Chmod(path, 0o755)
	})
}
