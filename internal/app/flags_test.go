package app

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func TestBadFlagsAreNamed(t *testing.T) {
	for args, want := range map[string]string{
		"--controllers=defender": `no "defender"; choose from resource, deletion-defender`,
		"--controllers=":         "--controllers is empty",
		"--namespaces=,":         "--namespaces is empty",
		"--crd-selector=a=b=c":   "--crd-selector",
		"--workers=0":            "--workers must be greater than zero",
		"--resync-period=10":     "--resync-period",
		"--install-crds false":   "--install-crds=false",
	} {
		if _, err := Parse(strings.Fields(args), io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", args, err, want)
		}
	}
}

func TestTheSameSelectionElectsTogether(t *testing.T) {
	id := func(args ...string) string {
		o, err := Parse(args, io.Discard)
		if err != nil {
			t.Fatal(err)
		}
		return o.electionID()
	}
	if id("--namespaces=a,b", "--workers=3") != id("--namespaces", "b, a,", "--namespaces=a") {
		t.Error("the order of a list, or a flag that selects nothing, changes the election")
	}
	distinct := []string{id(), id("--namespaces=a"), id("--crd-selector=a"), id("--controllers=resource")}
	if slices.Sort(distinct); len(slices.Compact(distinct)) != 4 {
		t.Errorf("different selections share an election: %q", distinct)
	}
}

func TestHelpListsTheFlags(t *testing.T) {
	var out strings.Builder
	if _, err := Parse([]string{"--help"}, &out); !errors.Is(err, pflag.ErrHelp) || !strings.Contains(out.String(), "--zap-log-level") {
		t.Errorf("got %v and %q", err, out.String())
	}
}
