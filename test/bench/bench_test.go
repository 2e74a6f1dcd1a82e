package main

import (
	"encoding/xml"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheAuditLogIsCounted(t *testing.T) {
	for name, c := range map[string]struct {
		stage, verb, agent, resource, namespace string
		want                                    tally
	}{
		"a write":               {"ResponseComplete", "patch", "manager", "configmaps", "default", tally{requests: 1, writes: 1}},
		"a read of an object":   {"ResponseComplete", "get", "manager", "secrets", "default", tally{requests: 1, reads: 1}},
		"a read of a CRD":       {"ResponseComplete", "get", "manager", "customresourcedefinitions", "", tally{requests: 1}},
		"a list in a namespace": {"ResponseComplete", "list", "manager", "secrets", "default", tally{requests: 1, reads: 1}},
		"a list of all":         {"ResponseComplete", "list", "manager", "secrets", "", tally{requests: 1}},
		"the start of a watch":  {"ResponseStarted", "watch", "manager", "secrets", "", tally{requests: 1, watches: 1}},
		"the end of a watch":    {"ResponseComplete", "watch", "manager", "secrets", "", tally{}},
		"a Lease":               {"ResponseComplete", "patch", "manager", "leases", "system", tally{}},
		"the benchmark's own":   {"ResponseComplete", "create", ownAgent, "secrets", "default", tally{}},
	} {
		var got tally
		line := fmt.Appendf(nil, `{"stage": %q, "verb": %q, "userAgent": %q, "objectRef": {"resource": %q, "namespace": %q}}`, c.stage, c.verb, c.agent, c.resource, c.namespace)
		if err := got.add(line); err != nil || got != c.want {
			t.Errorf("%s: got %+v, %v; want %+v", name, got, err, c.want)
		}
	}
}

func TestTheReportJudgesMediansAgainstTheBestRival(t *testing.T) {
	path := filepath.Join(t.TempDir(), "results")
	for _, trial := range []struct {
		contender     *contender
		cpu, requests float64
	}{{registrar, 9, 4}, {registrar, 1, 4}, {registrar, 3, 4}, {stock, 5, 6}, {stock, 3, 6}, {kro, 8, 19}, {floor, 1, 4}} {
		if err := appendResult(path, result{"objects", trial.contender.name, figures{cpuSeconds: trial.cpu, requestsPerObject: trial.requests}}); err != nil {
			t.Fatal(err)
		}
	}
	all, err := loadResults(path)
	if err != nil {
		t.Fatal(err)
	}
	var report strings.Builder
	all.print(&report)
	const want = `
| 1 kind × 1,000 objects | registrar (n=3) | stock (n=2) | kro (n=1) | floor (n=1) |
|---|---|---|---|---|
| CPU seconds | 3 (1–9) | 4 (3–5) | 8 | 1 |
| requests per object | 4 | 6 | 19 | 4 |

| Target | Measured | At most |  |
|---|---|---|---|
| 1 × 1,000: CPU ÷ stock's | 0.75 | 0.7 | **missed** |
| 1 × 1,000: requests per object | 4 | 4.2 | met |
`
	if report.String() != want {
		t.Errorf("got%s\nwant%s", &report, want)
	}

	var chart struct {
		Bars []struct {
			Width string `xml:"width,attr"`
		} `xml:"rect"`
	}
	if err := xml.Unmarshal(all.chart(), &chart); err != nil {
		t.Fatal(err)
	}
	if got, want := fmt.Sprint(chart.Bars), "[{100%} {52} {70} {140} {29} {44} {140}]"; got != want {
		t.Errorf("the chart's widths are %s, want %s", got, want)
	}
}
