package manifest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"
)

// itemKeys are the fields by whose value a path may name an item of a list.
var itemKeys = []string{"id", "type", "name"}

// jsonOutline gives JSON the tree that YAML has. A YAML parser would refuse some of JSON's escapes.
type jsonOutline struct {
	text    []byte
	tokens  *json.Decoder
	counted int64
	line    int
}

func newJSONOutline(text []byte) *jsonOutline {
	tokens := json.NewDecoder(bytes.NewReader(text))
	tokens.UseNumber()
	return &jsonOutline{text: text, tokens: tokens, line: 1}
}

func (o *jsonOutline) next() (*yamlv3.Node, error) {
	token, err := o.tokens.Token()
	if err != nil {
		return nil, err
	}
	offset := o.tokens.InputOffset()
	o.line += lineAfter(o.text[o.counted:offset]) - 1
	o.counted = offset

	node := &yamlv3.Node{Kind: yamlv3.SequenceNode, Line: o.line}
	switch token {
	case json.Delim('{'):
		node.Kind = yamlv3.MappingNode
	case json.Delim('['):
	default:
		node.Kind, node.Value = yamlv3.ScalarNode, fmt.Sprint(token)
		return node, nil
	}
	for o.tokens.More() {
		inner, err := o.next()
		if err != nil {
			return nil, err
		}
		node.Content = append(node.Content, inner)
	}
	_, err = o.tokens.Token()
	return node, err
}

func shiftLines(node *yamlv3.Node, by int) {
	node.Line += by
	for _, inner := range node.Content {
		shiftLines(inner, by)
	}
}

// repeatedKeys does not use the parser's strict mode, which also refuses to override a key that << has merged.
func repeatedKeys(node *yamlv3.Node, found func(first, again *yamlv3.Node)) {
	if node.Kind == yamlv3.MappingNode {
		keys := make(map[string]*yamlv3.Node, len(node.Content)/2)
		for pair := range slices.Chunk(node.Content, 2) {
			if first := keys[pair[0].Value]; first != nil && !isMerge(first) {
				found(first, pair[0])
			} else {
				keys[pair[0].Value] = pair[0]
			}
		}
	}
	for _, inner := range node.Content {
		repeatedKeys(inner, found)
	}
}

func isMerge(key *yamlv3.Node) bool { return key.Tag == "!!merge" }

// locate follows path as far as the document goes. Kubernetes writes a map's key bare, dots and all, or in brackets,
// so a path can be split only with the keys at hand.
func locate(root *yamlv3.Node, path string) (node *yamlv3.Node, line int) {
	node, line = root, root.Line
	for rest := "." + path; rest != ""; {
		if node.Kind == yamlv3.AliasNode {
			node = node.Alias
		}
		var next, place *yamlv3.Node
		shortest := rest
		try := func(name string, value, at *yamlv3.Node) {
			if after, found := cutStep(rest, name); found && len(after) < len(shortest) {
				next, place, shortest = value, at, after
			}
		}
		for i, inner := range node.Content {
			switch {
			case node.Kind == yamlv3.SequenceNode:
				try(strconv.Itoa(i), inner, inner)
				try(itemName(inner), inner, inner)
			case i%2 == 1:
				try(node.Content[i-1].Value, inner, node.Content[i-1])
			}
		}
		if next == nil {
			break
		}
		node, line, rest = next, place.Line, shortest
	}
	return node, line
}

func cutStep(path, name string) (rest string, found bool) {
	for _, step := range []string{"." + name, "[" + name + "]", "[" + strconv.Quote(name) + "]"} {
		rest, found = strings.CutPrefix(path, step)
		if found && name != "" && (rest == "" || rest[0] == '.' || rest[0] == '[') {
			return rest, true
		}
	}
	return "", false
}

func itemName(item *yamlv3.Node) string {
	for _, key := range itemKeys {
		for pair := range slices.Chunk(item.Content, 2) {
			if item.Kind == yamlv3.MappingNode && pair[0].Value == key {
				return pair[1].Value
			}
		}
	}
	return ""
}
