package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crd-registrar/registrar/internal/cli/cluster"
	"github.com/crd-registrar/registrar/internal/cli/output"
)

func newStatus(env *environment) *cobra.Command {
	command := &cobra.Command{
		Use:     "status [KIND]",
		GroupID: groupCluster,
		Short:   "Show the managed kinds and their health",
		Long: `Status shows each kind's Registration and Blueprint, how many of its objects are ready, and whether a live
manager serves it. A Registration is Stale when it says Running and its last manager has stopped.
With a kind, it also lists the objects. It covers all namespaces unless --namespace names one.`,
		Example: `  # Show all kinds
  kubectl registrar status

  # Find out which WebApps are not ready, and why
  kubectl registrar status webapps`,
		Args:              atMost(1),
		ValidArgsFunction: env.completeKinds(1),
	}
	format, systemNamespace := addOutputFlag(command), addSystemNamespaceFlag(command)
	addAllNamespacesFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		client, err := env.connect()
		if err != nil {
			return err
		}
		progress := env.errOut.Progress("Reading kinds")
		report, err := client.Status(command.Context(), strings.Join(args, ""), *systemNamespace, progress.Update)
		progress.Done()
		switch {
		case err != nil:
			return err
		case *format != "":
			err = output.Items(env.out, *format, report.Kinds)
		case len(report.Kinds) == 0:
			env.errOut.Linef(output.Plain, "No kind is managed. Label a CRD registrar.dev/managed=true and give it a Blueprint.")
		default:
			printKinds(env.out, report)
		}
		var unread []cluster.Unread
		for _, kind := range report.Kinds {
			if kind.Error != "" {
				unread = append(unread, cluster.Unread{Kind: kind.Name, Error: kind.Error})
			}
		}
		return cmp.Or(err, report.LeaseError, env.reportUnread(unread))
	}
	return command
}

func printKinds(out *output.Printer, report cluster.Report) {
	var kinds, objects []output.Row
	for _, kind := range report.Kinds {
		ready, manager := fmt.Sprintf("%d/%d", kind.Ready, kind.Total), "Live"
		if kind.Error != "" {
			ready = "Unknown"
		}
		if report.LeaseError != nil {
			manager = "Unknown"
		} else if len(kind.Managers) == 0 {
			manager = cluster.None
		}
		row := output.Row{Cells: []string{kind.Name, kind.Registration, kind.Blueprint, ready, manager, strings.Join(kind.Messages, "; ")}}
		if len(kind.Messages) > 0 || kind.Ready < kind.Total {
			row.Style = output.Yellow
		}
		kinds = append(kinds, row)
		for _, object := range kind.Objects {
			objects = append(objects, readinessRow(object.Readiness, object.Namespace, object.Name))
		}
	}
	out.Table([]string{"KIND", "REGISTRATION", "BLUEPRINT", "READY", "MANAGER", "MESSAGE"}, kinds)
	if len(objects) > 0 {
		out.Linef(output.Plain, "")
		out.Table(slices.Concat([]string{"NAMESPACE", "NAME"}, readinessHeadings), objects)
	}
}

var readinessHeadings = []string{"READY", "REASON", "MESSAGE"}

func readinessRow(readiness cluster.Readiness, identity ...string) output.Row {
	row := output.Row{Cells: append(identity, string(readiness.Ready), readiness.Reason, readiness.Message)}
	if readiness.Ready != metav1.ConditionTrue {
		row.Style = output.Yellow
	}
	return row
}
