package cli

import (
	"errors"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/crd-registrar/registrar/internal/cli/output"
)

type buildVersion struct {
	Version   string `json:"version"`
	Commit    string `json:"commit,omitempty"`
	GoVersion string `json:"goVersion"`
	Platform  string `json:"platform"`
}

func newVersion(env *environment) *cobra.Command {
	command := &cobra.Command{
		Use:     "version",
		Short:   "Print the version of this program",
		Example: "  kubectl registrar version -o json",
		Args:    atMost(0),
	}
	format := addOutputFlag(command)
	command.RunE = func(*cobra.Command, []string) error {
		info, found := debug.ReadBuildInfo()
		if !found {
			return errors.New("this program was built without module information")
		}
		version := buildVersion{Version: info.Main.Version, GoVersion: info.GoVersion, Platform: runtime.GOOS + "/" + runtime.GOARCH}
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				version.Commit = setting.Value
			}
		}
		if *format != "" {
			return env.out.Encode(*format, version)
		}
		env.out.Linef(output.Plain, "kubectl-registrar %s (%s, %s)", version.Version, version.GoVersion, version.Platform)
		return nil
	}
	return command
}
