package expr

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

func text(s string) segment { return segment{text: s} }
func code(s string) segment { return segment{text: s, isExpression: true} }

var scanCases = []struct {
	input string
	want  []segment
	err   error
}{
	{input: ""},
	{input: "$ $$ {} $a }", want: []segment{text("$ $$ {} $a }")}},
	{input: "${ a }", want: []segment{code("a")}},
	{input: "é${a}-${b}${c}$", want: []segment{text("é"), code("a"), text("-"), code("b"), code("c"), text("$")}},
	{input: "$${a} ${b}", want: []segment{text("${a} "), code("b")}},
	{input: "$$${a", want: []segment{text("$${a")}},
	{input: "${{'a': {'b': 1}}}}", want: []segment{code("{'a': {'b': 1}}"), text("}")}},
	{input: `${"}" + '{' + "'" + '${'}`, want: []segment{code(`"}" + '{' + "'" + '${'`)}},
	{input: `${"\"}" + '\\'}`, want: []segment{code(`"\"}" + '\\'`)}},
	{input: `${"""a"}""" + '''}'b'''}`, want: []segment{code(`"""a"}""" + '''}'b'''`)}},
	{input: `${r"\" + R'''}\''' + br'\' + b'\'}'}`, want: []segment{code(`r"\" + R'''}\''' + br'\' + b'\'}'`)}},
	{input: `${"" + ''}`, want: []segment{code(`"" + ''`)}},
	{input: "${a // it's }\n+ '//'}", want: []segment{code("a // it's }\n+ '//'")}},
	{input: "${a", err: errUnclosed},
	{input: "${{}", err: errUnclosed},
	{input: `${"a}`, err: errUnclosed},
	{input: `${"\`, err: errUnclosed},
	{input: "${a // }", err: errUnclosed},
	{input: "${ }", err: errEmpty},
}

func TestScan(t *testing.T) {
	for _, c := range scanCases {
		if got, err := scan(c.input); !errors.Is(err, c.err) || !slices.Equal(got, c.want) {
			t.Errorf("scan(%q) = %+v, %v; want %+v, %v", c.input, got, err, c.want, c.err)
		}
	}
}

func escape(s string) string { return strings.ReplaceAll(s, opening, escapedOpening) }

func FuzzScan(f *testing.F) {
	for _, c := range scanCases {
		f.Add(c.input)
	}
	f.Fuzz(func(t *testing.T, input string) {
		if got, err := scan(escape(input)); err != nil || input != "" && !slices.Equal(got, []segment{text(input)}) {
			t.Fatalf("escaped, %q scans as %+v, %v", input, got, err)
		}

		segments, err := scan(input)
		if err != nil {
			return
		}
		var printed strings.Builder
		for _, s := range segments {
			if s.isExpression {
				// The line break ends a comment.
				printed.WriteString(opening + s.text + "\n}")
			} else {
				printed.WriteString(escape(s.text))
			}
		}
		if again, err := scan(printed.String()); err != nil || !slices.Equal(again, segments) {
			t.Fatalf("%q scans as %+v, but printed again as %+v, %v", input, segments, again, err)
		}
	})
}
