package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
)

// target is a figure, or a ratio of two, and the most that it may be.
type target struct {
	what        string
	value, most float64
}

func (all results) targets() []target {
	ours := func(scenario string, f figure) float64 { return all.median(scenario, registrar, f) }
	toRival := func(what, scenario string, f figure, most float64) target {
		rival := all.bestRival(scenario, f)
		return target{what + " ÷ " + rival.name + "'s", ours(scenario, f) / all.median(scenario, rival, f), most}
	}
	grown := func(scenario string, f figure) float64 { return ours("more-"+scenario, f) / ours(scenario, f) }
	return []target{
		{"1 × 1,000: time ÷ the floor's", ours("objects", seconds) / all.median("objects", floor, seconds), 1.15},
		toRival("1 × 1,000: CPU", "objects", cpuSeconds, 0.7),
		{"1 × 1,000: requests per object", ours("objects", requestsPerObject), 4.2},
		toRival("200 × 1: time", "kinds", seconds, 1),
		toRival("200 × 1: memory", "kinds", peakMiB, 0.6),
		toRival("200 × 1: goroutines", "kinds", goroutines, 0.5),
		toRival("Defender: memory", "defender", peakMiB, 1.0/3),
		toRival("Defender: goroutines", "defender", goroutines, 1.0/8),
		toRival("Defender: CPU to start", "defender", cpuSeconds, 0.6),
		toRival("Defender: idle CPU", "defender", idleCPU, 0.1),
		{"Restart, 1 × 1,000: writes and reads of objects", ours("objects", restartWrites) + ours("objects", restartReads), 0},
		{"Restart, 200 web apps: writes and reads of objects", ours("webapp", restartWrites) + ours("webapp", restartReads), 0},
		{"Ten times the objects: CPU", grown("objects", cpuSeconds), 12},
		{"Ten times the objects: time", grown("objects", seconds), 13},
		{"Ten times the objects: memory", grown("objects", peakMiB), 3},
		{"Ten times the kinds: CPU", grown("kinds", cpuSeconds), 10},
		{"Ten times the kinds: memory", grown("kinds", peakMiB), 10},
		{"Behind 5,000 objects: seconds for another kind's", ours("backlog", otherKindSeconds), 2},
		{"Behind 5,000 objects: seconds for an edit", ours("backlog", editSeconds), 2},
		{"Among clutter: memory ÷ an empty cluster's", ours("clutter", peakMiB) / ours("empty", peakMiB), 1.1},
		{"100 kinds later: more goroutines", ours("churn", goroutines) - ours("churn", goroutinesBefore), 0},
		{"100 kinds later: more metric series", ours("churn", seriesAfter) - ours("churn", seriesBefore), 0},
		{"100 kinds later: heap ÷ before", ours("churn", heapMiB) / ours("churn", heapBefore), 1.05},
	}
}

// print writes Markdown: a table of medians for each scenario, and one of the targets.
func (all results) print(w io.Writer) {
	row := func(cells ...string) { _, _ = fmt.Fprintln(w, "| "+strings.Join(cells, " | ")+" |") }
	heading := func(cells ...string) {
		_, _ = fmt.Fprintln(w)
		row(cells...)
		_, _ = fmt.Fprintln(w, strings.Repeat("|---", len(cells))+"|")
	}
	for _, s := range scenarios {
		var measured []*contender
		titles := []string{s.title}
		for _, c := range s.contenders {
			trials := slices.DeleteFunc(slices.Clone(all), func(r result) bool { return r.Scenario != s.name || r.Contender != c.name })
			if len(trials) > 0 {
				measured, titles = append(measured, c), append(titles, fmt.Sprintf("%s (n=%d)", c.name, len(trials)))
			}
		}
		if len(measured) == 0 {
			continue
		}
		heading(titles...)
		for _, f := range reportOrder {
			cells := []string{string(f)}
			for _, c := range measured {
				cells = append(cells, all.cell(s.name, c, f))
			}
			if strings.Join(cells[1:], "") != "" {
				row(cells...)
			}
		}
	}
	heading("Target", "Measured", "At most", "")
	for _, t := range all.targets() {
		if !math.IsNaN(t.value) {
			row(t.what, short(t.value), short(t.most), map[bool]string{true: "met", false: "**missed**"}[t.value <= t.most])
		}
	}
}

// cell has the range beside a median of times, which vary most.
func (all results) cell(scenario string, c *contender, f figure) string {
	values := all.values(scenario, c, f)
	if len(values) == 0 {
		return ""
	}
	text := short(all.median(scenario, c, f))
	if len(values) > 1 && (f == seconds || f == cpuSeconds) {
		text += " (" + short(values[0]) + "–" + short(values[len(values)-1]) + ")"
	}
	return text
}

// short keeps three digits.
func short(value float64) string {
	if math.Abs(value) >= 100 {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return strconv.FormatFloat(value, 'g', 3, 64)
}
