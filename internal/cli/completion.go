package cli

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"

	"github.com/crd-registrar/registrar/internal/cli/cluster"
)

// completionTimeout keeps a cluster that does not answer from freezing the shell.
const completionTimeout = 5 * time.Second

var shells = []string{"bash", "zsh", "fish", "powershell"}

func newCompletion(env *environment) *cobra.Command {
	return &cobra.Command{
		Use:   "completion (" + strings.Join(shells, " | ") + ")",
		Short: "Print a shell's completion script",
		Long: `Completion prints a script that completes the command kubectl-registrar, with kinds and objects from the cluster.
"kubectl registrar" needs no script of its own: kubectl's asks a program named ` + completionProgram + `.`,
		Example: `  # Complete "kubectl registrar", once kubectl's own completion is on
  program=$(command -v kubectl-registrar)
  ln -s "$program" "$(dirname "$program")/` + completionProgram + `"

  # Complete "kubectl-registrar" in this bash
  source <(kubectl-registrar completion bash)`,
		Args:      atMost(1),
		ValidArgs: shells,
		RunE: func(command *cobra.Command, args []string) error {
			root := command.Root()
			switch strings.Join(args, "") {
			case "bash":
				return root.GenBashCompletionV2(env.out, true)
			case "zsh":
				return root.GenZshCompletion(env.out)
			case "fish":
				return root.GenFishCompletion(env.out, true)
			case "powershell":
				return root.GenPowerShellCompletionWithDesc(env.out)
			}
			return usageError(command, "name a shell: %s", strings.Join(shells, ", "))
		},
	}
}

// offer completes typed from the names that a cluster gives. A shell has no place for an error, so that gives none.
func (env *environment) offer(
	command *cobra.Command, typed, prefix, suffix string, names func(*cluster.Client, context.Context) ([]string, error),
) []string {
	env.kube.WrapConfigFn = func(config *rest.Config) *rest.Config {
		config.Timeout = completionTimeout
		return config
	}
	client, err := env.connect()
	if err != nil {
		return nil
	}
	found, _ := names(client, command.Context())
	var offers []string
	for _, name := range found {
		if offer := prefix + name + suffix; strings.HasPrefix(offer, typed) {
			offers = append(offers, offer)
		}
	}
	return offers
}

func (env *environment) completeKinds(limit int) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) >= limit {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		kinds := env.offer(command, typed, "", "", (*cluster.Client).KindNames)
		return slices.DeleteFunc(kinds, func(kind string) bool { return slices.Contains(args, kind) }), cobra.ShellCompDirectiveNoFileComp
	}
}

func (env *environment) completeObjects(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	kind, _, hasKind := strings.Cut(typed, "/")
	prefix := kind + "/"
	switch {
	case len(args) == 0 && !hasKind:
		return env.offer(command, typed, "", "/", (*cluster.Client).KindNames), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	case len(args) == 1 && !strings.Contains(args[0], "/"):
		kind, prefix = args[0], ""
	case len(args) > 0:
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return env.offer(command, typed, prefix, "", func(client *cluster.Client, ctx context.Context) ([]string, error) {
		namespace, err := env.namespace()
		if err != nil {
			return nil, err
		}
		return client.ObjectNames(ctx, kind, namespace)
	}), cobra.ShellCompDirectiveNoFileComp
}

func (env *environment) completeKubeFlags(root *cobra.Command) {
	must(root.MarkPersistentFlagFilename("kubeconfig"))
	must(root.RegisterFlagCompletionFunc("namespace", func(command *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		return env.offer(command, typed, "", "", (*cluster.Client).NamespaceNames), cobra.ShellCompDirectiveNoFileComp
	}))
	must(root.RegisterFlagCompletionFunc("context", func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		config, _ := env.kube.ToRawKubeConfigLoader().RawConfig()
		return slices.Sorted(maps.Keys(config.Contexts)), cobra.ShellCompDirectiveNoFileComp
	}))
}
