package expr

import (
	"errors"
	"strings"
)

const (
	opening        = "${"
	escapedOpening = "$${"
	escapeHint     = "for a literal ${, write $${"
)

// Neither error quotes the text, which may be bound for a Secret.
var (
	errUnclosed = errors.New("${ has no closing }, or a quote inside it is not closed; " + escapeHint)
	errEmpty    = errors.New("${} holds no expression; " + escapeHint)
)

// segment is a run of literal text, or the source of one expression.
type segment struct {
	text         string
	isExpression bool
}

// IsLiteral reports whether text means itself: it holds neither an expression nor an escape.
func IsLiteral(text string) bool {
	return !strings.Contains(text, opening)
}

// scan splits text into segments. No segment is empty, and no two literal ones are adjacent.
func scan(text string) ([]segment, error) {
	var segments []segment
	var literal strings.Builder
	flush := func() {
		if literal.Len() > 0 {
			segments = append(segments, segment{text: literal.String()})
			literal.Reset()
		}
	}
	for text != "" {
		switch {
		case strings.HasPrefix(text, escapedOpening):
			literal.WriteString(opening)
			text = text[len(escapedOpening):]
		case strings.HasPrefix(text, opening):
			text = text[len(opening):]
			end := closingBrace(text)
			if end < 0 {
				return nil, errUnclosed
			}
			source := strings.TrimSpace(text[:end])
			if source == "" {
				return nil, errEmpty
			}
			flush()
			segments = append(segments, segment{text: source, isExpression: true})
			text = text[end+1:]
		default:
			literal.WriteByte(text[0])
			text = text[1:]
		}
	}
	flush()
	return segments, nil
}

// closingBrace returns the index of the brace that ends the expression at the start of source, or -1.
func closingBrace(source string) int {
	depth := 0
	for i := 0; i < len(source); i++ {
		switch source[i] {
		case '{':
			depth++
		case '}':
			if depth == 0 {
				return i
			}
			depth--
		case '"', '\'':
			i = endOfString(source, i)
		case '/':
			if strings.HasPrefix(source[i:], "//") {
				comment, _, _ := strings.Cut(source[i:], "\n")
				i += len(comment)
			}
		}
	}
	return -1
}

// endOfString returns the index of the last byte of the CEL string whose first quote is at start.
func endOfString(source string, start int) int {
	quote := source[start : start+1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(source[start:], triple) {
		quote = triple
	}
	raw := start > 0 && (source[start-1] == 'r' || source[start-1] == 'R')
	for i := start + len(quote); i < len(source); i++ {
		if source[i] == '\\' && !raw {
			i++
		} else if strings.HasPrefix(source[i:], quote) {
			return i + len(quote) - 1
		}
	}
	return len(source)
}
