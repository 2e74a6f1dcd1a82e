package manifest

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"
)

var (
	errorPrefix = regexp.MustCompile(`^yaml: (?:unmarshal errors:\s+)?(?:line (\d+): )?`)
	// The parser counts these from zero, unlike what its scanner finds.
	zeroBased     = regexp.MustCompile(`^did not find expected (key|node content|'-' indicator|',' or|<document start>)`)
	unknownAnchor = regexp.MustCompile(`^unknown anchor '(.*)' referenced`)
)

// explainYAML puts the error of kubectl's parser on the line to mend, and adds the usual cause.
func explainYAML(document []byte, err error) (line int, message string) {
	line, message = splitError(err)
	if zeroBased.MatchString(message) {
		line++
	}
	line = max(line, 1)
	has := func(part string) bool { return strings.Contains(message, part) }
	lines := strings.Split(string(document), "\n")
	nearby := strings.Join(lines[min(max(line-2, 0), len(lines)):min(line, len(lines))], "\n")
	switch anchor := unknownAnchor.FindStringSubmatch(message); {
	case strings.Contains(nearby, "```"):
		message = "remove the ``` lines that Markdown puts around code"
	case strings.Contains(nearby, "\u00a0"):
		message += "; this line or the one before has a no-break space, as text copied from a web page does"
	case anchor != nil:
		before, _, _ := bytes.Cut(document, []byte("*"+anchor[1]))
		return lineAfter(before), message + "; quote a value that starts with *"
	case has("invalid map key"):
		before, _, _ := bytes.Cut(document, []byte("{{"))
		return min(lineAfter(before), lineAfter(document)-1), "a key cannot be a map or a list; quote a value that starts with {{"
	case has("unexpected end of stream"):
		return startOfMistake(document, line), "a quote is not closed"
	case has("could not find expected ':'"):
		return startOfMistake(document, line), message + "; a key needs a colon and a space"
	case has("cannot start any token"), has("tab character"):
		message += "; indent with spaces, and quote a value that starts with a symbol"
	case has("mapping values are not allowed"):
		message += `; check the indentation, and quote a value that holds ": "`
	case has("expected key"), has("expected '-'"):
		message += "; check the indentation"
	case has("expected ',' or"):
		message += "; inside { } and [ ], quote a value that holds ${…}"
	}
	return line, message
}

// startOfMistake asks the other parser, which says where the unfinished thing began and not where it gave up.
func startOfMistake(document []byte, gaveUpAt int) int {
	if err := yamlv3.Unmarshal(document, new(yamlv3.Node)); err != nil {
		line, _ := splitError(err)
		return max(line, 1)
	}
	return gaveUpAt
}

// splitError gives line zero if the error names none.
func splitError(err error) (line int, message string) {
	match := errorPrefix.FindStringSubmatch(err.Error())
	if match == nil {
		return 0, err.Error()
	}
	line, _ = strconv.Atoi(match[1])
	return line, strings.TrimPrefix(err.Error(), match[0])
}
