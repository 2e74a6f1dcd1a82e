package main

import (
	"bytes"
	"fmt"
	"math"
)

const (
	panelWidth, panelHeight = 300, 130
	labelWidth, barWidth    = 100, 140
	rowHeight               = 22
)

// chart draws the medians of the two races as bars, from zero and to a scale of their own in each panel.
func (all results) chart() []byte {
	panels := [][]figure{{seconds, cpuSeconds, requestsPerObject}, {seconds, peakMiB, goroutines}}
	var svg bytes.Buffer
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="12">`+"\n",
		len(panels[0])*panelWidth, len(panels)*panelHeight+10)
	svg.WriteString(`<rect width="100%" height="100%" fill="white"/>` + "\n")
	for row, figures := range panels {
		s := scenarios[row]
		for column, f := range figures {
			x, y := column*panelWidth+10, row*panelHeight+24
			fmt.Fprintf(&svg, `<text x="%d" y="%d" font-weight="bold">%s: %s</text>`+"\n", x, y, s.title, f)
			all.bars(&svg, s.name, f, x, y)
		}
	}
	svg.WriteString("</svg>\n")
	return svg.Bytes()
}

func (all results) bars(svg *bytes.Buffer, scenario string, f figure, x, y int) {
	shown := []*contender{registrar, stock, kro, metacontroller}
	var longest float64
	for _, c := range shown {
		if value := all.median(scenario, c, f); value > longest {
			longest = value
		}
	}
	for _, c := range shown {
		value, colour := all.median(scenario, c, f), "#9aa5b1"
		if math.IsNaN(value) {
			continue
		}
		if c == registrar {
			colour = "#1f6feb"
		}
		y += rowHeight
		length := int(value / longest * barWidth)
		fmt.Fprintf(svg, `<text x="%d" y="%d">%s</text><rect x="%d" y="%d" width="%d" height="14" fill="%s"/><text x="%d" y="%d">%s</text>`+"\n",
			x, y, c.name, x+labelWidth, y-11, length, colour, x+labelWidth+length+5, y, short(value))
	}
}
