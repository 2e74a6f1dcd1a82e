package output

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

var diffStyles = map[byte]Style{'-': Red, '+': Green, '@': Cyan}

// Diff prints a unified diff of an object's YAML, or nothing if there is no difference. Either side may be nil.
func (p *Printer) Diff(name string, before, after *unstructured.Unstructured) error {
	beforeLabel, beforeText, err := diffSide("live/"+name, before)
	if err != nil {
		return err
	}
	afterLabel, afterText, err := diffSide("proposed/"+name, after)
	if err != nil {
		return err
	}
	const headerLines = 2
	number := 0
	for line := range strings.Lines(udiff.Unified(beforeLabel, afterLabel, beforeText, afterText)) {
		style := diffStyles[line[0]]
		if number++; number <= headerLines {
			style = Bold
		}
		p.Linef(style, "%s", strings.TrimSuffix(line, "\n"))
	}
	return nil
}

func diffSide(name string, object *unstructured.Unstructured) (label, text string, err error) {
	if object == nil {
		return "/dev/null", "", nil
	}
	encoded, err := marshalYAML(object)
	return name, string(encoded), err
}
