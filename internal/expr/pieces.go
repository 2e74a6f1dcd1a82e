package expr

// Piece is literal text or, if Value is set, one expression of a string.
type Piece struct {
	Text  string
	Value *Template
}

// Pieces splits the template of a string, for a caller that must escape each value. It is nil for one that did not compile.
func (t *Template) Pieces() []Piece {
	if text, isLiteral := t.literal.(string); isLiteral {
		return []Piece{{Text: text}}
	}
	var pieces []Piece
	for _, p := range t.parts {
		piece := Piece{Text: p.text}
		if p.expression != nil {
			piece.Value = &Template{path: t.path, form: formWhole, hidden: t.hidden, parts: []part{p}}
		}
		pieces = append(pieces, piece)
	}
	return pieces
}
