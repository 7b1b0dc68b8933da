package conffile

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"

	"pulsar-lb-exporter/internal/printable"
)

// parseYAML finds the one set of broker settings in a stream of documents, or in a List as kubectl prints it.
func parseYAML(text string, ownsKey func(string) bool) (*Document, error) {
	objects, err := yamlObjects(text)
	if err != nil {
		return nil, err
	}
	var found []*Document
	var places []string
	for _, object := range objects {
		var doc *Document
		if scalar(at(object, "kind")) == "ConfigMap" {
			doc = fromConfigMap(object, ownsKey)
		} else if doc, err = fromValues(object, ownsKey); err != nil {
			return nil, err
		}
		if doc == nil {
			continue
		}
		if found = append(found, doc); len(found) <= 3 {
			name := printable.Name(scalar(at(object, "metadata", "name")))
			places = append(places, strings.TrimSpace(fmt.Sprintf("%s at line %d", name, object.Line)))
		}
	}
	switch len(found) {
	case 0:
		return nil, notBrokerYAML(objects)
	case 1:
		return found[0], nil
	default:
		return nil, fmt.Errorf("holds %d sets of broker settings (%s); give one at a time", len(found), strings.Join(places, ", "))
	}
}

func yamlObjects(text string) ([]*yaml.Node, error) {
	// Latin-1 in a comment and a DOS end-of-file mark say nothing about the settings.
	text = strings.TrimSuffix(strings.TrimPrefix(strings.ToValidUTF8(text, "?"), bom), "\x1a")
	var objects []*yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return objects, nil
		case err != nil:
			return nil, yamlError(err, text)
		}
		for _, root := range document.Content {
			if root.Kind != yaml.MappingNode {
				continue
			}
			objects = append(objects, root)
			// An alias repeats an object, and following many could cost without bound.
			for _, item := range items(at(root, "items")) {
				if item.Kind == yaml.MappingNode {
					objects = append(objects, item)
				}
			}
		}
	}
}

func yamlError(err error, text string) error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	switch {
	case strings.Contains(message, "anchor '"):
		// The parser quotes the name, which may be a password that starts with *.
		message = "an alias has no anchor; quote any value that starts with *"
	case strings.Contains("\n"+text, "\n```"):
		message += "; remove the ``` lines that came along from Markdown"
	case strings.Contains(text, "\u00a0"):
		message += "; it has a no-break space, as text that is copied from a web page does"
	case strings.HasPrefix(text, "{") && strings.Contains(text, " //"):
		message += "; JSON cannot have comments"
	case strings.Contains(text, "{{"):
		message += "; if this is a template, render it with helm template first"
	case strings.Contains(text, "\n\t"):
		message += "; YAML cannot be indented with tabs"
	}
	return fmt.Errorf("not valid YAML: %s", printable.Text(message))
}

func notBrokerYAML(objects []*yaml.Node) error {
	for _, object := range objects {
		switch {
		case scalar(at(object, "kind")) == "ConfigMap":
			return errors.New("no ConfigMap in it holds a broker's settings; the official chart's is named RELEASE-pulsar-broker")
		case isMapping(at(object, "data")):
			return fmt.Errorf("line %d: the object has data, but its kind is %.40q and not ConfigMap", object.Line, scalar(at(object, "kind")))
		case isMapping(at(object, "services")):
			return errors.New("a Compose file cannot be read; put the broker's environment into a file of KEY=VALUE lines")
		}
	}
	return errors.New("neither a ConfigMap nor values that say anything of the official Pulsar chart's brokers or bookies; " +
		"helm get values RELEASE --all --output yaml gives those in force; if it is not YAML, name its format with --format")
}

// variables reads a mapping that becomes a container's environment.
func (d *Document) variables(mapping *yaml.Node) {
	unquoted := 0
	for _, p := range pairs(mapping) {
		if tag := p.value.Tag; unquoted == 0 && (tag == "!!int" || tag == "!!float" || tag == "!!bool") {
			unquoted = p.line
		}
		// An unquoted {{ ... }} parses as a mapping.
		d.Entries = append(d.Entries, Entry{Key: p.key, Value: scalar(p.value), Line: p.line, Indirect: isMapping(p.value) || len(items(p.value)) > 0})
	}
	if unquoted > 0 {
		d.Notes = append(d.Notes, fmt.Sprintf("Put numbers and switches in quotes (first on line %d): "+
			"Kubernetes refuses a ConfigMap whose values are not strings.", unquoted))
	}
}
