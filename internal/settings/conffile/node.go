package conffile

import (
	"slices"

	"go.yaml.in/yaml/v3"
)

// pair is a key of a YAML mapping with its value, aliases followed.
type pair struct {
	key   string
	line  int
	value *yaml.Node
}

// pairs lists a mapping so that later pairs override earlier ones, merged (<<) ones first.
// Each mapping is visited once, so aliases can neither loop nor multiply.
func pairs(mapping *yaml.Node) []pair {
	var reversed []pair
	seen := map[*yaml.Node]bool{}
	var visit func(n *yaml.Node)
	visit = func(n *yaml.Node) {
		if n = resolve(n); n == nil || seen[n] || n.Kind != yaml.MappingNode {
			return
		}
		seen[n] = true
		var merged []*yaml.Node
		for i := len(n.Content) - 2; i >= 0; i -= 2 {
			key, value := n.Content[i], resolve(n.Content[i+1])
			switch {
			case key.Tag != "!!merge":
				reversed = append(reversed, pair{scalar(resolve(key)), key.Line, value})
			case value.Kind != yaml.SequenceNode:
				merged = append(merged, value)
			case !seen[value]:
				seen[value] = true
				merged = append(merged, value.Content...)
			}
		}
		for _, m := range merged {
			visit(m)
		}
	}
	visit(mapping)
	slices.Reverse(reversed)
	return reversed
}

func resolve(n *yaml.Node) *yaml.Node {
	if n != nil && n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// at follows a path of keys, and is nil if one is missing.
func at(n *yaml.Node, path ...string) *yaml.Node {
	for _, key := range path {
		var next *yaml.Node
		for _, p := range pairs(n) {
			if p.key == key {
				next = p.value
			}
		}
		n = next
	}
	return n
}

// scalar is a node's text as written, and empty for null or anything but a scalar.
func scalar(n *yaml.Node) string {
	if n == nil || n.Kind != yaml.ScalarNode || n.Tag == "!!null" {
		return ""
	}
	return n.Value
}

func isMapping(n *yaml.Node) bool { return n != nil && n.Kind == yaml.MappingNode }

// items lists a sequence as written, or nothing for any other node.
func items(n *yaml.Node) []*yaml.Node {
	if n == nil || n.Kind != yaml.SequenceNode {
		return nil
	}
	return n.Content
}
