package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/crd-registrar/registrar/internal/cli/offline"
)

func newRender(env *environment) *cobra.Command {
	command := &cobra.Command{
		Use:     "render -f PATH",
		GroupID: groupFiles,
		Short:   "Print the children or the requests that objects stand for",
		Long: `Render prints the children of the given objects as the manager would apply them, without its bookkeeping.
For a Blueprint with http, it prints the request that would create the resource, and calls nothing.
Give the CRDs, the Blueprints and the objects. Namespaces and inputs may be given too: they are read, not printed.
A value that only a cluster can give stays a marked placeholder. Any other object is printed unchanged.`,
		Example: `  # Print the children of the objects in a folder
  kubectl registrar render -f examples/webapp

  # See what a live object would become under the files
  kubectl get webapp hello -o yaml | kubectl registrar render -f crd.yaml -f blueprint.yaml -f -`,
		Args: atMost(0),
	}
	files, format := env.addFileFlags(command).withLimits(), addOutputFlag(command)
	showSecrets := command.Flags().Bool("show-secrets", false, "Print values that were computed from Secrets given as inputs.")
	command.RunE = func(command *cobra.Command, _ []string) error {
		documents, err := files.read()
		if err != nil {
			return err
		}
		project := offline.Load(command.Context(), documents, files.offlineOptions())
		progress := env.errOut.Progress("Rendering objects")
		rendering := project.Render(command.Context(), *showSecrets, progress.Update)
		progress.Done()

		problems := slices.Concat(project.Problems, rendering.Problems)
		if len(problems.Mistakes()) > 0 {
			return problems
		}
		env.errOut.Problems(problems)
		if len(project.Objects) == 0 {
			return errors.New("there is no object to render: give one of the CRD's kind with -f")
		}
		return env.out.Objects(*format, rendering.Objects)
	}
	return command
}
