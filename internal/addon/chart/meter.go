package chart

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"

	"github.com/crd-registrar/registrar/pkg/controller"
)

// meter is what one render has used.
type meter struct {
	limits controller.Limits
	turns  uint64
	bytes  int
}

func (m *meter) checkTurns(turns float64) error {
	if turns > float64(m.limits.ExpressionCost) {
		return fmt.Errorf("loops and includes run more than %d times; raise the limit with --max-expression-cost", m.limits.ExpressionCost)
	}
	return nil
}

func (m *meter) checkBytes(bytes float64) error {
	if bytes > float64(m.limits.OutputBytes) {
		return fmt.Errorf("the templates print more than %d bytes; raise the limit with --max-output-bytes", m.limits.OutputBytes)
	}
	return nil
}

func (m *meter) print(bytes int) error {
	m.bytes += bytes
	return m.checkBytes(float64(m.bytes))
}

// lengthOf is a cheap lower bound of what a value would print.
func lengthOf(value reflect.Value) int {
	if kind := value.Kind(); kind == reflect.String || kind == reflect.Slice {
		return value.Len()
	}
	return 0
}

// functions has those that withMeter inserts, and bounded forms of Sprig's in which one number sets the size of the result.
func (m *meter) functions(ctx context.Context) template.FuncMap {
	stock := sprig.TxtFuncMap()
	untilStep, _ := stock["untilStep"].(func(int, int, int) []int)
	until, _ := stock["until"].(func(int) []int)
	seq, _ := stock["seq"].(func(...int) string)
	span := func(from, to int) float64 { return math.Abs(float64(to) - float64(from)) }
	functions := template.FuncMap{
		turnFunction: func() (string, error) {
			m.turns++
			return "", errors.Join(context.Cause(ctx), m.checkTurns(float64(m.turns)))
		},
		textFunction: func(bytes int) (string, error) { return "", m.print(bytes) },
		// A value that passes as a reflect.Value keeps the methods of its address.
		printFunction: func(value reflect.Value) (reflect.Value, error) {
			if value.Kind() == reflect.String {
				return value, m.print(value.Len())
			}
			return value, m.print(len(fmt.Sprint(value)))
		},
		keepFunction: func(value reflect.Value) (reflect.Value, error) { return value, m.checkBytes(float64(lengthOf(value))) },
		"until": func(count int) ([]int, error) {
			return unless(m.checkTurns(span(0, count)), func() []int { return until(count) })
		},
		"untilStep": func(from, to, step int) ([]int, error) {
			return unless(m.checkTurns(span(from, to)/max(1, span(0, step))), func() []int { return untilStep(from, to, step) })
		},
		"seq": func(bounds ...int) (string, error) {
			from, step, to := 0, 1, 0
			switch len(bounds) {
			case 1:
				to = bounds[0]
			case 2:
				from, to = bounds[0], bounds[1]
			case 3:
				from, step, to = bounds[0], bounds[1], bounds[2]
			}
			return unless(m.checkTurns(span(from, to)/max(1, span(0, step))), func() string { return seq(bounds...) })
		},
		"repeat": func(count int, text string) (string, error) {
			return unless(m.checkBytes(float64(count)*float64(len(text))), func() string { return strings.Repeat(text, count) })
		},
	}
	for _, name := range []string{"indent", "nindent"} {
		indent, _ := stock[name].(func(int, string) string)
		functions[name] = func(spaces int, text string) (string, error) {
			return unless(m.checkBytes(float64(spaces)*float64(1+strings.Count(text, "\n"))), func() string { return indent(spaces, text) })
		}
	}
	for _, name := range []string{"randAlpha", "randAlphaNum", "randAscii", "randNumeric"} {
		random, _ := stock[name].(func(int) string)
		functions[name] = func(count int) (string, error) {
			return unless(m.checkBytes(float64(count)), func() string { return random(count) })
		}
	}
	randBytes, _ := stock["randBytes"].(func(int) (string, error))
	functions["randBytes"] = func(count int) (string, error) {
		if err := m.checkBytes(float64(count)); err != nil {
			return "", err
		}
		return randBytes(count)
	}
	return functions
}

func unless[T any](err error, call func() T) (result T, _ error) {
	if err == nil {
		result = call()
	}
	return result, err
}
