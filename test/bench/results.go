package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"slices"
)

// figure is the name of something that is measured, as the report shows it.
type figure string

const (
	seconds           figure = "seconds"
	cpuSeconds        figure = "CPU seconds"
	peakMiB           figure = "peak MiB"
	fileMiB           figure = "MiB that are pages of its program"
	goroutines        figure = "goroutines"
	requestsPerObject figure = "requests per object"
	restartCPU        figure = "restart: CPU seconds"
	restartWrites     figure = "restart: writes"
	restartReads      figure = "restart: reads of objects"
	idleCPU           figure = "CPU seconds per idle minute"
	otherKindSeconds  figure = "seconds for another kind's object"
	editSeconds       figure = "seconds for the slowest of 5 edits"
	stillWaiting      figure = "objects still waiting then"
	goroutinesBefore  figure = "goroutines before"
	heapBefore        figure = "heap MiB before"
	heapMiB           figure = "heap MiB"
	seriesBefore      figure = "metric series before"
	seriesAfter       figure = "metric series"
	halfCPU           figure = "the larger half: CPU seconds"
	halfMiB           figure = "the larger half: peak MiB"
	halfGoroutines    figure = "the larger half: goroutines"
	editMedian        figure = "edit to child: median ms"
	editTail          figure = "edit to child: 99th percentile ms"
)

var reportOrder = []figure{
	seconds, cpuSeconds, idleCPU, peakMiB, fileMiB, goroutinesBefore, goroutines, requestsPerObject, restartCPU, restartWrites, restartReads, otherKindSeconds,
	editSeconds, stillWaiting, heapBefore, heapMiB, seriesBefore, seriesAfter, halfCPU, halfMiB, halfGoroutines, editMedian, editTail,
}

type figures map[figure]float64

// result is one trial's, and one line of a results file.
type result struct {
	Scenario  string  `json:"scenario"`
	Contender string  `json:"contender"`
	Figures   figures `json:"figures"`
}

type results []result

func loadResults(path string) (all results, err error) {
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for line := range bytes.Lines(text) {
		var r result
		if err := json.Unmarshal(line, &r); err != nil {
			return nil, fmt.Errorf("%s, line %d: %w", path, len(all)+1, err)
		}
		all = append(all, r)
	}
	return all, nil
}

func appendResult(path string, r result) error {
	if path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(file).Encode(r), file.Close())
}

// values are sorted.
func (all results) values(scenario string, c *contender, f figure) (values []float64) {
	for _, r := range all {
		if value, has := r.Figures[f]; has && r.Scenario == scenario && r.Contender == c.name {
			values = append(values, value)
		}
	}
	slices.Sort(values)
	return values
}

// median is NaN for what was not measured, and so is all that is computed from it.
func (all results) median(scenario string, c *contender, f figure) float64 {
	values := all.values(scenario, c, f)
	if len(values) == 0 {
		return math.NaN()
	}
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// bestRival has the lowest median of those who have been measured.
func (all results) bestRival(scenario string, f figure) *contender {
	best := stock
	for _, c := range []*contender{kro, metacontroller} {
		if lowest := all.median(scenario, best, f); all.median(scenario, c, f) < lowest || math.IsNaN(lowest) {
			best = c
		}
	}
	return best
}
