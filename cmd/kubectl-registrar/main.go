// Command kubectl-registrar is Registrar's command line. On PATH, it is the plugin behind kubectl registrar.
package main

import (
	"os"

	"k8s.io/cli-runtime/pkg/genericiooptions"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // For kubeconfigs that use OIDC.

	"github.com/crd-registrar/registrar/internal/cli"
)

func main() {
	os.Exit(cli.Run(os.Args, genericiooptions.IOStreams{In: os.Stdin, Out: os.Stdout, ErrOut: os.Stderr}))
}
