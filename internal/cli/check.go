package cli

import (
	"errors"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/crd-registrar/registrar/internal/cli/offline"
	"github.com/crd-registrar/registrar/internal/cli/output"
	"github.com/crd-registrar/registrar/internal/manifest"
)

func newCheck(env *environment) *cobra.Command {
	command := &cobra.Command{
		Use:     "check -f PATH",
		GroupID: groupFiles,
		Short:   "Find mistakes in CRDs, Blueprints and objects",
		Long: `Check runs the API server's and the manager's own checks on files, and names each mistake's file and line.
It validates CRDs, compiles each Blueprint against its CRD, and validates and renders the objects.
Warnings do not change the exit status.`,
		Example: `  # Check a folder that holds a CRD, its Blueprint and some objects
  kubectl registrar check -f examples/webapp

  # Also check templates against the CRD of a child
  kubectl registrar check -f api/ -f vendor/certificates.yaml`,
		Args: atMost(0),
	}
	files, format := env.addFileFlags(command).withLimits(), addOutputFlag(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		documents, err := files.read()
		problems, located := errors.AsType[manifest.Problems](err)
		if err != nil && !located {
			return err
		}
		project := offline.Load(command.Context(), documents, files.offlineOptions())
		progress := env.errOut.Progress("Rendering objects")
		rendering := project.Render(command.Context(), false, progress.Update)
		progress.Done()

		problems = slices.Concat(problems, project.Problems, project.Advice(), rendering.Problems).Sorted()
		mistakes := len(problems.Mistakes())
		if *format != "" {
			err = output.Items(env.out, *format, problems)
		} else {
			env.errOut.Problems(problems)
			printVerdict(env, project, rendering, mistakes, len(problems)-mistakes)
		}
		if mistakes > 0 {
			return errReported
		}
		return err
	}
	return command
}

func printVerdict(env *environment, project *offline.Project, rendering offline.Rendering, mistakes, warnings int) {
	suffix := ""
	if warnings > 0 {
		suffix = ", " + output.Count(warnings, "warning")
	}
	if mistakes > 0 {
		env.errOut.Linef(output.Red, "%s%s", output.Count(mistakes, "error"), suffix)
		return
	}
	env.out.Linef(output.Green, "OK: %s, %s, %s with %s%s", output.Count(len(project.CRDs), "CRD"),
		output.Count(len(project.Blueprints), "Blueprint"), output.Count(len(project.Objects), "object"), countRendered(rendering), suffix)
}

func countRendered(rendering offline.Rendering) string {
	requests := output.Count(rendering.Requests, "request")
	switch {
	case rendering.Requests == 0:
		return countChildren(rendering.Children)
	case rendering.Children == 0:
		return requests
	}
	return countChildren(rendering.Children) + " and " + requests
}

func countChildren(n int) string {
	if n == 1 {
		return "1 child"
	}
	return strconv.Itoa(n) + " children"
}
