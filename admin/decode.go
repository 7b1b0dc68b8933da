package admin

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/go-faster/jx"
)

// The longest lists that are read. Each is far above any known cluster.
const (
	maxHosts      = 10_000
	maxNamespaces = 100_000
	maxNameLength = 1024
)

// names collects a list of ids within the limits.
type names struct {
	limit int
	list  []string
}

func (n *names) add(name string) error {
	if len(n.list) >= n.limit {
		return fmt.Errorf("%w: it lists more than %d names", errTooLarge, n.limit)
	}
	if len(name) > maxNameLength {
		return fmt.Errorf("%w: a name is longer than %d bytes", errTooLarge, maxNameLength)
	}
	n.list = append(n.list, name)
	return nil
}

func (n *names) addNext(d *jx.Decoder) error {
	name, err := d.Str()
	if err != nil {
		return err
	}
	return n.add(name)
}

// decodeArray reads a JSON array of names.
func (n *names) decodeArray(body []byte) error { return jx.DecodeBytes(body).Arr(n.addNext) }

// sorted lists each name once.
func (n *names) sorted() []string {
	slices.Sort(n.list)
	return slices.Compact(n.list)
}

// decodeFields reads a small JSON object. It insists on the named fields, as a
// missing one would otherwise read as a believable zero.
func decodeFields(body []byte, into any, required ...string) error {
	if len(body) > smallReply {
		return errTooLarge
	}
	var fields map[string]json.RawMessage
	if json.Unmarshal(body, &fields) != nil {
		return errors.New("not a JSON object")
	}
	for _, name := range required {
		if value, ok := fields[name]; !ok || string(value) == "null" {
			return fmt.Errorf("no %q field", name)
		}
	}
	return json.Unmarshal(body, into)
}

// onlyField calls read for one field of an object, which must be there.
func onlyField(d *jx.Decoder, name string, read func(*jx.Decoder) error) error {
	found := false
	err := d.ObjBytes(func(d *jx.Decoder, key []byte) error {
		if string(key) != name {
			return d.Skip()
		}
		found = true
		return read(d)
	})
	if err == nil && !found {
		return fmt.Errorf("no %q field", name)
	}
	return err
}
