package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/crd-registrar/registrar/internal/cli/offline"
	"github.com/crd-registrar/registrar/internal/cli/output"
)

func newInit(env *environment) *cobra.Command {
	command := &cobra.Command{
		Use:     "init -f FILE",
		GroupID: groupFiles,
		Short:   "Print a CRD and its Blueprint, from a kro ResourceGraphDefinition",
		Long: `Init turns a kro ResourceGraphDefinition, whose short schema syntax is the quick way to start, into a complete
labelled CRD and its Blueprint, for you to keep and edit. It names what it cannot translate, and what behaves
differently. Give the CRDs of custom children too, and the status gets exact types.`,
		Example: `  # Translate a definition, and check the result
  kubectl registrar init -f definition.yaml > webapp.yaml
  kubectl registrar check -f webapp.yaml

  # Translate what a cluster runs
  kubectl get resourcegraphdefinitions -o yaml | kubectl registrar init -f -`,
		Args: atMost(0),
	}
	files, format := env.addFileFlags(command), addOutputFlag(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		documents, err := files.read()
		if err != nil {
			return err
		}
		objects, problems := offline.Translate(command.Context(), documents)
		if len(problems.Mistakes()) > 0 {
			return problems
		}
		env.errOut.Problems(problems)
		if len(objects) == 0 {
			return errors.New("there is nothing to translate: give a ResourceGraphDefinition of kro.run/v1alpha1 with -f")
		}
		env.errOut.Linef(output.Plain, "In a Blueprint's expressions, kro's schema is written self, and an ID resources.ID or inputs.ID.")
		return env.out.Objects(*format, objects)
	}
	return command
}
