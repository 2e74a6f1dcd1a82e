// Command bench measures the manager beside its alternatives. Each trial runs one contender as its own process, on a
// control plane of its own. It needs Linux. docs/performance.md has the method.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"
)

// options is the command line.
type options struct {
	rounds                             int
	scenarios, contenders              string
	bin, data, results, chart          string
	profiles                           string
	idle                               time.Duration
	kro, kroCRDs                       string
	metacontroller, metacontrollerCRDs string
}

func main() {
	var o options
	var names []string
	for _, s := range scenarios {
		names = append(names, s.name)
	}
	flags := flag.NewFlagSet("bench", flag.ExitOnError)
	flags.IntVar(&o.rounds, "rounds", 3, "Trials of each contender in each scenario. 0 only reports on -results.")
	flags.StringVar(&o.scenarios, "scenarios", strings.Join(names, ","), "The scenarios to run.")
	flags.StringVar(&o.contenders, "contenders", "registrar,stock,floor,kro,metacontroller", "The contenders to run, where a scenario has them.")
	flags.StringVar(&o.bin, "bin", "bin", "The folder with manager, stock and floor.")
	flags.StringVar(&o.data, "data", "../shared/data", "The folder with config-connector-crds.tar.gz.")
	flags.StringVar(&o.results, "results", "", "A file to add each trial's figures to. The report covers all that it holds.")
	flags.StringVar(&o.chart, "chart", "", "An SVG file to draw.")
	flags.StringVar(&o.profiles, "profiles", "", "A folder for the manager's CPU and heap profiles, which slow it down.")
	flags.DurationVar(&o.idle, "idle", time.Minute, "How long an idle process is watched.")
	flags.StringVar(&o.kro, "kro", "", "kro's binary. Without it, kro is left out.")
	flags.StringVar(&o.kroCRDs, "kro-crds", "", "The file or folder with kro's CRDs.")
	flags.StringVar(&o.metacontroller, "metacontroller", "", "Metacontroller's binary. Without it, Metacontroller is left out.")
	flags.StringVar(&o.metacontrollerCRDs, "metacontroller-crds", "", "The file with Metacontroller's CRDs.")
	_ = flags.Parse(os.Args[1:]) // It exits on an error.
	ctrllog.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	if err := o.run(signals.SetupSignalHandler(), names); err != nil {
		log.Fatal(err)
	}
}

func (o *options) run(ctx context.Context, known []string) error {
	chosen := strings.Split(o.scenarios, ",")
	for _, name := range chosen {
		if !slices.Contains(known, name) {
			return fmt.Errorf("there is no scenario %q; choose from %s", name, strings.Join(known, ", "))
		}
	}
	all, err := loadResults(o.results)
	if err != nil {
		return err
	}
	var failures []error
	// Contenders take turns, so that a slow minute of the machine hits them alike.
	for round := range o.rounds {
		for _, s := range scenarios {
			for _, c := range s.contenders {
				if !slices.Contains(chosen, s.name) || !o.includes(c) || ctx.Err() != nil {
					continue
				}
				r := result{Scenario: s.name, Contender: c.name}
				if r.Figures, err = o.try(ctx, s, c); err == nil {
					all, err = append(all, r), appendResult(o.results, r)
				}
				if err != nil {
					failures = append(failures, fmt.Errorf("%s, %s: %w", s.name, c.name, err))
				}
				log.Printf("round %d, %s, %s: %v", round+1, s.name, c.name, cmp.Or[any](err, r.Figures))
			}
		}
	}
	all.print(os.Stdout)
	if o.chart != "" {
		failures = append(failures, os.WriteFile(o.chart, all.chart(), 0o644))
	}
	return errors.Join(failures...)
}

func (o *options) includes(c *contender) bool {
	return slices.Contains(strings.Split(o.contenders, ","), c.name) && c.program(o) != ""
}
