package kro

import (
	"strconv"
	"strings"
)

const opening = "${"

// piece is a run of literal text, or the source of one expression.
type piece struct {
	text         string
	isExpression bool
}

// splitText reads a string as kro does: there is no escape, and a ${ that is never closed is text.
func splitText(text string) (pieces []piece, unclosed bool) {
	for from := 0; ; {
		start := strings.Index(text[from:], opening)
		if start < 0 {
			break
		}
		start += from
		from = start + len(opening)
		length := expressionLength(text[from:])
		if length < 0 {
			unclosed = true
			continue
		}
		if start > 0 {
			pieces = append(pieces, piece{text: text[:start]})
		}
		pieces = append(pieces, piece{text: text[from : from+length], isExpression: true})
		text, from = text[from+length+1:], 0
	}
	if text != "" {
		pieces = append(pieces, piece{text: text})
	}
	return pieces, unclosed
}

// expressionLength returns the index of the first unmatched } outside strings, or -1. As in kro, a comment hides no brace.
func expressionLength(text string) int {
	var quote byte
	depth, inComment := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quote != 0 && c == '\\':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '{':
			depth++
		case c == '}':
			if depth--; depth < 0 {
				return i
			}
		case inComment:
			inComment = c != '\n'
		case c == '"' || c == '\'':
			quote = c
		default:
			inComment = strings.HasPrefix(text[i:], "//")
		}
	}
	return -1
}

// joinText writes pieces as a Blueprint's string of the same meaning.
func joinText(pieces []piece) string {
	// A Blueprint ignores line breaks after a lone expression.
	if len(pieces) == 2 && pieces[0].isExpression && !pieces[1].isExpression && strings.Trim(pieces[1].text, "\r\n") == "" {
		return embed(pieces[0].text) + embed(strconv.Quote(pieces[1].text))
	}
	var joined, literal strings.Builder
	for _, p := range pieces {
		if !p.isExpression {
			literal.WriteString(p.text)
			continue
		}
		// A $ just before the expression would escape it.
		text := strings.TrimRight(literal.String(), "$")
		joined.WriteString(escape(text))
		if dollars := literal.String()[len(text):]; dollars != "" {
			joined.WriteString(embed(strconv.Quote(dollars)))
		}
		joined.WriteString(embed(p.text))
		literal.Reset()
	}
	return joined.String() + escape(literal.String())
}

func embed(source string) string { return opening + source + "}" }

func escape(text string) string { return strings.ReplaceAll(text, opening, "$"+opening) }
