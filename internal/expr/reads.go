package expr

import (
	"slices"
	"strings"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
)

// Read is one use of a variable.
type Read struct {
	// Names are the variable and the fields selected from it by constant names. Anything below them may be read.
	Names []string
	// PresenceOnly says that the expression learns only whether the last name is there.
	PresenceOnly bool
}

// Reaches reports whether the read can depend on the field at names, or on anything inside it.
func (r Read) Reaches(names ...string) bool {
	if len(r.Names) < len(names) {
		return !r.PresenceOnly && slices.Equal(r.Names, names[:len(r.Names)])
	}
	return slices.Equal(r.Names[:len(names)], names)
}

func readsOf(tree *ast.AST, variables map[string]*types.Type) []Read {
	var reads []Read
	for _, ident := range ast.MatchDescendants(ast.NavigateAST(tree), ast.KindMatcher(ast.IdentKind)) {
		// A leading dot reaches a variable past a loop variable of the same name; the type tells them apart.
		name := strings.TrimPrefix(ident.AsIdent(), ".")
		if declared, found := variables[name]; found && declared.IsExactType(ident.Type()) {
			reads = append(reads, follow(name, ident))
		}
	}
	return reads
}

// follow climbs from a variable through the selections around it.
func follow(variable string, node ast.NavigableExpr) Read {
	read := Read{Names: []string{variable}}
	for {
		parent, ok := node.Parent()
		if !ok {
			return read
		}
		operand, field, ok := selection(parent)
		if !ok || operand.ID() != node.ID() {
			read.PresenceOnly = parent.Kind() == ast.CallKind && parent.AsCall().FunctionName() == "hasValue"
			return read
		}
		read.Names = append(read.Names, field)
		if parent.Kind() == ast.SelectKind && parent.AsSelect().IsTestOnly() {
			read.PresenceOnly = true
			return read
		}
		node = parent
	}
}
