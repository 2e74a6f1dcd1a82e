// Command manager is Registrar's operator: it gives each labelled CRD its controllers.
package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/pflag"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // For kubeconfigs that use OIDC.
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"github.com/crd-registrar/registrar/internal/app"
)

func main() {
	options, err := app.Parse(os.Args[1:], os.Stdout)
	switch {
	case errors.Is(err, pflag.ErrHelp):
		return
	case err != nil:
		fmt.Fprintf(os.Stderr, "manager: %v\nRun manager --help for the flags.\n", err)
		os.Exit(2)
	}
	if err := app.Run(signals.SetupSignalHandler(), options); err != nil {
		fmt.Fprintf(os.Stderr, "manager: %v\n", err)
		os.Exit(1)
	}
}
