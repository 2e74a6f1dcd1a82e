package cli

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"strings"

	"github.com/spf13/cobra"

	"github.com/crd-registrar/registrar/internal/cli/cluster"
	"github.com/crd-registrar/registrar/internal/cli/output"
)

type releaseFlags struct{ all, dryRun, force bool }

func newRelease(env *environment) *cobra.Command {
	command := &cobra.Command{
		Use:     "release (KIND... | --all)",
		GroupID: groupCluster,
		Short:   "Take Registrar's finalizers off objects, once no manager serves them",
		Long: `Release takes Registrar's two finalizers off objects, so that they can be deleted with no manager. Their children
keep running and keep their owner labels. Other finalizers stay. It refuses while a live manager serves the kind.

If the CRD's schema has dropped a field that an object still stores, any write erases the value. Such an object
is skipped unless you give --force. It covers all namespaces unless --namespace names one.`,
		Example: `  # After uninstalling the manager, see what would be released, and then do it
  kubectl registrar release --all --dry-run
  kubectl registrar release --all

  # Release one kind
  kubectl registrar release webapps.example.com`,
		ValidArgsFunction: env.completeKinds(math.MaxInt),
	}
	var flags releaseFlags
	command.Flags().BoolVar(&flags.all, "all", false, "Release the objects of every CRD, labelled or not.")
	command.Flags().BoolVar(&flags.dryRun, "dry-run", false, "Only say what would be done.")
	command.Flags().BoolVar(&flags.force, "force", false, "Also release objects that lose a dropped field's value by it.")
	format, systemNamespace := addOutputFlag(command), addSystemNamespaceFlag(command)
	addAllNamespacesFlag(command)
	command.RunE = func(command *cobra.Command, kinds []string) error {
		if flags.all == (len(kinds) > 0) {
			return usageError(command, "either name kinds or give --all")
		}
		client, err := env.connect()
		if err != nil {
			return err
		}
		progress := env.errOut.Progress("Reading kinds")
		claims, unread, err := client.PlanRelease(command.Context(), kinds, *systemNamespace, progress.Update)
		progress.Done()
		if err != nil {
			return err
		}
		if *format == "" && len(claims) > 0 {
			env.out.Table([]string{"KIND", "NAMESPACE", "NAME", "ACTION"}, flags.plan(claims))
		}
		if !flags.dryRun {
			progress = env.errOut.Progress("Releasing objects")
			client.Release(command.Context(), claims, flags.force, progress.Update)
			progress.Done()
		}
		if *format != "" {
			err = output.Items(env.out, *format, claims)
		}
		return cmp.Or(err, flags.conclude(env, claims), env.reportUnread(unread))
	}
	return command
}

func (f releaseFlags) plan(claims []*cluster.Claim) []output.Row {
	rows := make([]output.Row, len(claims))
	for i, claim := range claims {
		action, held := "release", strings.Join(claim.HeldFields, ", ")
		switch {
		case claim.Skipped(f.force):
			action, rows[i].Style = "skip: FieldDropped, a write would erase "+held, output.Yellow
		case held != "":
			action, rows[i].Style = "release, which erases "+held, output.Red
		case claim.Deleting:
			action = "release, which lets its deletion finish and leaves its children"
		}
		rows[i].Cells = []string{claim.Kind, claim.Namespace, claim.Name, action}
	}
	return rows
}

func (f releaseFlags) conclude(env *environment, claims []*cluster.Claim) error {
	skipped, failed := 0, 0
	for _, claim := range claims {
		if claim.Skipped(f.force) {
			skipped++
		} else if claim.Error != "" {
			failed++
			env.errOut.Errorf("cannot release %s %s: %s", claim.Kind, path.Join(claim.Namespace, claim.Name), claim.Error)
		}
	}
	switch released := output.Count(len(claims)-skipped-failed, "object"); {
	case len(claims) == 0:
		env.errOut.Linef(output.Plain, "Found no object with Registrar's finalizers.")
	case f.dryRun:
		env.errOut.Linef(output.Plain, "Would release %s. This was a dry run, and nothing was changed.", released)
	default:
		env.errOut.Linef(output.Plain, "Released %s. No child was changed.", released)
	}
	const remedy = "restore the field in the CRD, or give --force to lose its values"
	switch {
	case skipped > 0 && f.dryRun:
		env.errOut.Warnf("would skip %s: %s", output.Count(skipped, "object"), remedy)
	case skipped > 0:
		return fmt.Errorf("skipped %s: %s", output.Count(skipped, "object"), remedy)
	case failed > 0:
		return errReported
	}
	return nil
}
