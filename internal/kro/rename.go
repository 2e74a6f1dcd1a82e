package kro

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/parser"
)

var (
	// namespaces holds the functions whose names begin like a variable.
	namespaces = map[string][]string{
		"base64":   {"encode", "decode"},
		"cel":      {"bind"},
		"hash":     {"sha256", "md5", "fnv64a"},
		"ip":       {"isCanonical"},
		"json":     {"marshal", "unmarshal"},
		"lists":    {"range", "setAtIndex", "insertAtIndex", "removeAtIndex"},
		"optional": {"of", "ofNonZeroValue", "none", "unwrap"},
		"random":   {"seededString", "seededInt"},
		"strings":  {"quote"},
	}
	// typeNames are identifiers without being variables, as in type(x) == string.
	typeNames = []string{
		"bool", "bytes", "double", "google", "int", "list", "map", "null_type", "optional_type", "string", "type", "uint",
	}
)

// parse leaves macros as the calls that were written, so that each of their variables has a position.
func parse(source string) (*ast.AST, error) {
	p, err := parser.NewParser(parser.EnableOptionalSyntax(true), parser.EnableIdentEscapeSyntax(true))
	if err != nil {
		return nil, err
	}
	tree, mistakes := p.Parse(common.NewTextSource(source))
	if all := mistakes.GetErrors(); len(all) > 0 {
		message, _, _ := strings.Cut(all[0].Message, " expecting {")
		return nil, errors.New(message)
	}
	return tree, nil
}

// variable is what one of kro's variables becomes.
type variable struct {
	replacement string
	isSecret    bool
}

// edit replaces the code points from start up to end.
type edit struct {
	start, end int
	text       string
}

// binding is a variable that a macro declares.
type binding struct {
	name string
	uses []ast.Expr
	// captures says that it would hide a replacement, as map(item, …) hides the item of a forEach.
	captures bool
}

// renamer edits an expression's text in place, so that its author's layout and quotes survive.
type renamer struct {
	source    []rune
	positions *ast.SourceInfo
	variables map[string]variable
	bound     []*binding
	edits     []edit
	used      []string
	err       error
}

// rename returns source with its free variables replaced, and their names.
func rename(source string, tree *ast.AST, variables map[string]variable) (string, []string, error) {
	r := &renamer{source: []rune(source), positions: tree.SourceInfo(), variables: variables}
	r.visit(tree.Expr())
	slices.SortFunc(r.edits, func(a, b edit) int { return cmp.Compare(a.start, b.start) })
	var result strings.Builder
	done := 0
	for _, e := range r.edits {
		result.WriteString(string(r.source[done:e.start]) + e.text)
		done = e.end
	}
	return result.String() + string(r.source[done:]), r.used, r.err
}

func (r *renamer) visit(expressions ...ast.Expr) {
	for _, e := range expressions {
		switch e.Kind() {
		case ast.IdentKind:
			r.visitName(e)
		case ast.SelectKind:
			r.visit(e.AsSelect().Operand())
		case ast.CallKind:
			r.visitCall(e)
		case ast.ListKind:
			r.visit(e.AsList().Elements()...)
		case ast.MapKind:
			for _, entry := range e.AsMap().Entries() {
				r.visit(entry.AsMapEntry().Key(), entry.AsMapEntry().Value())
			}
		case ast.StructKind:
			for _, entry := range e.AsStruct().Fields() {
				r.visit(entry.AsStructField().Value())
			}
		}
	}
}

func (r *renamer) visitName(e ast.Expr) {
	if local := r.bindingOf(e.AsIdent()); local != nil {
		local.uses = append(local.uses, e)
		return
	}
	name := strings.TrimPrefix(e.AsIdent(), ".")
	v, known := r.variables[name]
	if !known {
		if r.err == nil && !slices.Contains(typeNames, name) {
			r.err = unknown("name", name, slices.Collect(maps.Keys(r.variables)))
		}
		return
	}
	r.used = append(r.used, name)
	r.replace(e, name, v.replacement)
	root, _, _ := strings.Cut(v.replacement, ".")
	for _, local := range r.bound {
		local.captures = local.captures || local.name == root
	}
}

func (r *renamer) bindingOf(name string) *binding {
	for _, local := range slices.Backward(r.bound) {
		if local.name == name {
			return local
		}
	}
	return nil
}

func (r *renamer) visitCall(e ast.Expr) {
	call := e.AsCall()
	function, args := call.FunctionName(), call.Args()
	if !call.IsMemberFunction() {
		r.loosenNulls(function, args)
		r.visit(args...)
		return
	}
	namespace := call.Target().AsIdent()
	functions, isNamespace := namespaces[namespace]
	if _, isVariable := r.variables[namespace]; isVariable || r.bindingOf(namespace) != nil {
		isNamespace = slices.Contains(functions, function)
	}
	switch {
	case !isNamespace:
		r.visit(call.Target())
		declared := declaredBy(function, len(args))
		r.visitWith(args[:declared], args[declared:])
	case namespace == "cel" && function == "bind" && len(args) == 3:
		r.visit(args[1])
		r.visitWith(args[:1], args[2:])
	case namespace == "base64" && function == "decode" && len(args) == 1 && r.isSecretValue(args[0]):
		// The value arrives decoded. A call's position is its opening parenthesis.
		r.edits = append(r.edits, edit{start: r.start(call.Target()), end: r.start(e), text: "bytes"})
		fallthrough
	default:
		r.visit(args...)
	}
}

// declaredBy says how many of a method's first arguments declare variables.
func declaredBy(method string, args int) int {
	count := 0
	switch method {
	case "map", "filter", "sortBy", "optMap", "optFlatMap":
		count = 1
	case "all", "exists", "exists_one", "existsOne", "transformList", "transformMap", "transformMapEntry":
		count = 2
	}
	return max(0, min(count, args-1))
}

func (r *renamer) visitWith(declarations, body []ast.Expr) {
	outer := len(r.bound)
	for _, declaration := range declarations {
		r.bound = append(r.bound, &binding{name: declaration.AsIdent(), uses: []ast.Expr{declaration}})
	}
	r.visit(body...)
	for _, local := range r.bound[outer:] {
		if local.captures {
			fresh := freshName(local.name, string(r.source))
			for _, use := range local.uses {
				r.replace(use, local.name, fresh)
			}
		}
	}
	r.bound = r.bound[:outer]
}

// freshName returns a name like the given one that neither occurs in source nor is taken.
func freshName(name, source string, taken ...string) string {
	for strings.Contains(source, name) || slices.Contains(taken, name) {
		name += "_"
	}
	return name
}

// loosenNulls lets null stand beside a time, which is a nullable timestamp in kro and a string here.
func (r *renamer) loosenNulls(function string, args []ast.Expr) {
	if function != operators.Equals && function != operators.NotEquals && function != operators.Conditional {
		return
	}
	for _, arg := range args {
		if arg.Kind() == ast.LiteralKind && arg.AsLiteral() == types.NullValue {
			r.replace(arg, "null", "dyn(null)")
		}
	}
}

// isSecretValue recognises secret.data.key and secret.data[key].
func (r *renamer) isSecretValue(e ast.Expr) bool {
	var data ast.Expr
	switch {
	case e.Kind() == ast.SelectKind:
		data = e.AsSelect().Operand()
	case e.Kind() == ast.CallKind && e.AsCall().FunctionName() == operators.Index:
		data = e.AsCall().Args()[0]
	default:
		return false
	}
	if data.Kind() != ast.SelectKind || data.AsSelect().FieldName() != "data" {
		return false
	}
	name := data.AsSelect().Operand().AsIdent()
	return r.variables[name].isSecret && r.bindingOf(name) == nil
}

func (r *renamer) start(e ast.Expr) int {
	position, _ := r.positions.GetOffsetRange(e.ID())
	return int(position.Start)
}

func (r *renamer) replace(e ast.Expr, token, text string) {
	r.edits = append(r.edits, edit{start: r.start(e), end: r.start(e) + len(token), text: text})
}
