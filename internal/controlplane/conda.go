package controlplane

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/crd-registrar/registrar/internal/controlplane/toolcache"
)

const (
	condaVersion = "1.34.3"
	etcdVersion  = "3.6.18"
	etcdModule   = "go.etcd.io/etcd/server/v3"
)

// condaSource takes Kubernetes from conda-forge. It builds etcd, since conda-forge's is too old for streaming lists.
func condaSource() source {
	return source{name: "conda-forge", version: condaVersion + "-etcd-" + etcdVersion, install: func(ctx context.Context, bin, scratch string) error {
		for _, tool := range []string{toolcache.Micromamba, "go"} {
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
	err := toolcache.Conda(ctx, prefix, scratch, "kubernetes-server="+condaVersion, "kubernetes-client="+condaVersion)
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
	return toolcache.Run(ctx, scratch, "go", "build", "-mod=mod", "-buildvcs=false", "-o", filepath.Join(bin, etcd), etcdModule)
}
