package app

import (
	"fmt"
	"net"
	"strconv"

	"github.com/spf13/pflag"

	"github.com/crd-registrar/registrar/pkg/k8s"
)

// Where the pods of Config Connector's defender and detector are probed.
const (
	configConnectorProbeAddress = ":23232"
	configConnectorReadyPath    = "/ready"
)

// configConnectorFlags are those that Config Connector's defender and detector take.
type configConnectorFlags struct {
	*pflag.FlagSet
	isolation string
	pprof     bool
	pprofPort uint16
}

func addConfigConnectorFlags(flags *pflag.FlagSet) *configConnectorFlags {
	const only = "With --profile=config-connector: "
	f := &configConnectorFlags{FlagSet: pflag.NewFlagSet("", pflag.ContinueOnError)}
	f.SortFlags = false
	f.StringVar(&f.isolation, "manager-namespace-isolation", "shared",
		only+"shared if its managers all run in cnrm-system, dedicated if each ConfigConnectorContext may name a namespace.")
	f.BoolVar(&f.pprof, "enable-pprof", false, only+"serve pprof at --pprof-port, on the host of --health-probe-bind-address.")
	f.Uint16Var(&f.pprofPort, "pprof-port", 6060, only+"the port for --enable-pprof.")
	f.Bool("skip-name-validation", false, only+"accepted and ignored, since kinds of the same name never clash.")
	flags.AddFlagSet(f.FlagSet)
	return f
}

// apply puts the flags and the profile's defaults in o. all is the whole parsed command line.
func (f *configConnectorFlags) apply(o *Options, all *pflag.FlagSet) (err error) {
	if o.Deps.Profile != k8s.ProfileConfigConnector {
		f.VisitAll(func(flag *pflag.Flag) {
			if flag.Changed {
				err = fmt.Errorf("--%s needs --profile=%s", flag.Name, k8s.ProfileConfigConnector)
			}
		})
		return err
	}
	if f.isolation != "shared" && f.isolation != "dedicated" {
		return fmt.Errorf("--manager-namespace-isolation is %q: make it shared or dedicated", f.isolation)
	}
	o.Deps.DedicatedManagerNamespaces = f.isolation == "dedicated"
	o.ReadyAlias = configConnectorReadyPath
	if !all.Changed("health-probe-bind-address") {
		o.ProbeAddress = configConnectorProbeAddress
	}
	if f.pprof && o.PprofAddress == "" {
		host, _, _ := net.SplitHostPort(o.ProbeAddress) // With the probes off it is empty, which means every address.
		o.PprofAddress = net.JoinHostPort(host, strconv.Itoa(int(f.pprofPort)))
	}
	return nil
}
