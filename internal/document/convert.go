package document

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v4"

	"github.com/writ/writ/internal/document/canonjson"
)

// maxAliasBytes is how much all the aliases of a document may stand for, measured roughly as JSON.
const maxAliasBytes = 4 << 20

// converter turns YAML nodes into values. An alias shares its anchor's value, but is charged in
// full, since whatever reads the result walks every copy.
type converter struct {
	anchors    map[*yaml.Node]converted
	aliasBytes int
}

type converted struct {
	value  canonjson.Value
	size   int
	height int // levels of nesting
}

func (c *converted) contain(child converted) {
	c.size += child.size
	c.height = max(c.height, child.height+1)
}

func (c *converter) node(n *yaml.Node, depth int) (out converted, err error) {
	pos := position(n.Line, n.Column)
	switch {
	case n.Kind == yaml.AliasNode:
		out, err = c.alias(n)
	case n.Style&yaml.TaggedStyle != 0 && n.Tag != plainTags[n.Kind]:
		err = refuse(n, "YAML tags other than !!str, !!seq and !!map are not supported: remove the tag, or quote text that starts with !")
	case n.Kind == yaml.SequenceNode:
		out, err = c.sequence(n, depth)
	case n.Kind == yaml.MappingNode:
		out, err = c.mapping(n, depth)
	default:
		out.value, err = scalar(n)
		out.size = len(n.Value) + len(`"",`)
	}
	if err != nil {
		return converted{}, err
	}
	if depth+out.height > canonjson.MaxDepth {
		return converted{}, canonjson.TooDeep(pos)
	}
	out.value.Pos = pos
	if n.Anchor != "" {
		c.anchors[n] = out
	}
	return out, nil
}

var plainTags = map[yaml.Kind]string{yaml.ScalarNode: "!!str", yaml.SequenceNode: "!!seq", yaml.MappingNode: "!!map"}

func (c *converter) alias(n *yaml.Node) (converted, error) {
	out, done := c.anchors[n.Alias]
	if !done {
		return converted{}, refuse(n, "this alias is inside its own anchor, so it would never end")
	}
	if c.aliasBytes += out.size; c.aliasBytes > maxAliasBytes {
		return converted{}, &canonjson.Error{TooLarge: true, Pos: position(n.Line, n.Column), Message: fmt.Sprintf(
			"YAML aliases expand past the limit of %d MiB", maxAliasBytes>>20)}
	}
	return out, nil
}

func (c *converter) sequence(n *yaml.Node, depth int) (converted, error) {
	out := converted{value: canonjson.List(make([]canonjson.Value, len(n.Content))...), size: len("[],"), height: 1}
	for i, child := range n.Content {
		item, err := c.node(child, depth+1)
		if err != nil {
			return converted{}, err
		}
		out.value.Items[i] = item.value
		out.contain(item)
	}
	return out, nil
}

func (c *converter) mapping(n *yaml.Node, depth int) (out converted, err error) {
	out = converted{size: len("{},"), height: 1}
	members := make([]canonjson.Member, len(n.Content)/2)
	for i := range members {
		key, err := c.key(n.Content[2*i], depth+1)
		if err != nil {
			return converted{}, err
		}
		field, err := c.node(n.Content[2*i+1], depth+1)
		if err != nil {
			return converted{}, err
		}
		members[i] = canonjson.Member{Name: key.value.Text, Pos: key.value.Pos, Value: field.value}
		out.contain(key)
		out.contain(field)
	}
	out.value, err = canonjson.UniqueMap(members)
	return out, err
}

func (c *converter) key(n *yaml.Node, depth int) (converted, error) {
	if n.Tag == "!!merge" {
		return converted{}, refuse(n, "YAML merge keys (<<) are not supported, since they hide which value wins: write the fields out")
	}
	key, err := c.node(n, depth)
	if err == nil && key.value.Kind != canonjson.String {
		err = refuse(n, "a key must be text, not "+key.value.Kind.Describe()+": put it in quotes")
	}
	return key, err
}

// scalar leaves a timestamp as the text that it was, and takes only numbers that JSON spells alike.
func scalar(n *yaml.Node) (canonjson.Value, error) {
	switch {
	case n.Style != 0: // quoted, a block, or tagged as text
		return canonjson.Text(n.Value), nil
	case n.Tag == "!!null":
		return canonjson.Value{}, nil
	case n.Tag == "!!bool":
		return canonjson.Boolean(strings.EqualFold(n.Value, "true")), nil
	case isJSONNumber(n.Value):
		v, err := canonjson.Parse([]byte(n.Value))
		if err != nil {
			return v, refuse(n, err.Error())
		}
		return v, nil
	case n.Tag == "!!int" || n.Tag == "!!float":
		return canonjson.Value{}, refuse(n, "YAML readers disagree about this number: put it in quotes if it is text, or write it as a plain decimal")
	default:
		return canonjson.Text(n.Value), nil
	}
}

func isJSONNumber(s string) bool {
	return s != "" && strings.ContainsAny(s[:1], "-0123456789") && jsontext.Value(s).IsValid()
}
