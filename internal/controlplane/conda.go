package controlplane

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

const (
	condaVersion = "1.34.3"
	etcdVersion  = "3.6.18"
	etcdModule   = "go.etcd.io/etcd/server/v3"
)

// condaSource takes Kubernetes from conda-forge. It builds etcd, since conda-forge's is too old for streaming lists.
func condaSource() source {
	return source{name: "conda-forge", version: condaVersion + "-etcd-" + etcdVersion, install: func(ctx context.Context, bin, scratch string) error {
		for _, tool := range []string{"micromamba", "go"} {
			if _, err := exec.LookPath(tool); err != nil {
				return fmt.Errorf("%s is not on PATH", tool)
			}
		}
		if err := installKubernetes(ctx, bin, scratch); err != nil {
			return err
		}
		return buildEtcd(ctx, bin, scratch)
	}}
}

func installKubernetes(ctx context.Context, bin, scratch string) error {
	prefix := filepath.Join(scratch, "environment")
	err := runTool(ctx, scratch, "micromamba", "create", "--yes", "--quiet",
		"--root-prefix", filepath.Join(scratch, "micromamba"), "--prefix", prefix,
		"--override-channels", "--channel", "conda-forge",
		"kubernetes-server="+condaVersion, "kubernetes-client="+condaVersion)
	if err != nil {
		return err
	}
	// These need nothing else from the environment.
	for _, name := range []string{apiServer, controllerManager, kubectl} {
		if err := os.Rename(filepath.Join(prefix, "bin", name), filepath.Join(bin, name)); err != nil {
			return err
		}
	}
	return nil
}

// buildEtcd works in a module of its own, because go install refuses etcd's replace directives.
func buildEtcd(ctx context.Context, bin, scratch string) error {
	goMod := fmt.Sprintf("module etcd\n\nrequire %s v%s\n", etcdModule, etcdVersion)
	if err := os.WriteFile(filepath.Join(scratch, "go.mod"), []byte(goMod), 0o600); err != nil {
		return err
	}
	return runTool(ctx, scratch, "go", "build", "-mod=mod", "-buildvcs=false", "-o", filepath.Join(bin, etcd), etcdModule)
}

func runTool(ctx context.Context, dir, tool string, args ...string) error {
	cmd := exec.CommandContext(ctx, tool, args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "GOWORK=off")
	cmd.WaitDelay = time.Second
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s %s: %w\n%s", tool, args[0], err, tail(output))
	}
	return nil
}
