package conffile

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// fromConfigMap is nil for a ConfigMap that is not a broker's.
func fromConfigMap(object *yaml.Node, ownsKey func(string) bool) *Document {
	data := at(object, "data")
	doc := &Document{Kind: ConfigMap}
	doc.variables(data)
	owned := slices.IndexFunc(doc.Entries, func(e Entry) bool { return ownsKey(e.Key) })

	for _, name := range []string{string(BrokerConf), standaloneConf} {
		file := at(data, name)
		if scalar(file) == "" {
			continue
		}
		embedded := &Document{Kind: EmbeddedConf, Entries: embeddedEntries(file), Standalone: name == standaloneConf}
		if owned >= 0 {
			embedded.Notes = append(embedded.Notes, fmt.Sprintf(
				"Only %s was read, not the settings beside it (first on line %d).", name, doc.Entries[owned].Line))
		}
		return embedded
	}
	if owned < 0 {
		return nil
	}
	doc.Standalone = scalar(at(object, "metadata", "labels", "component")) == "standalone"
	return doc
}

// embeddedEntries numbers lines as in the outer file. Only a literal block keeps its
// lines there; the entries of a quoted string all get the line on which it starts.
func embeddedEntries(file *yaml.Node) []Entry {
	entries := parseProperties(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(file.Value))
	outer := func(line int) int {
		if file.Style&yaml.LiteralStyle == 0 {
			return file.Line
		}
		return file.Line + line
	}
	for i := range entries {
		entry := &entries[i]
		entry.Line = outer(entry.Line)
		for j := range entry.Swallowed {
			entry.Swallowed[j].Line = outer(entry.Swallowed[j].Line)
		}
	}
	return entries
}
