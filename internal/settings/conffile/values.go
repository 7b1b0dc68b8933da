package conffile

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// BookieCount reads the number of bookies that a file or flag states. Its error completes a sentence.
func BookieCount(text string) (int, error) {
	const most = 10_000
	count, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil || count < 0 || count > most {
		return 0, fmt.Errorf("must be a whole number from 0 to %d", most)
	}
	return count, nil
}

// fromValues reads the official chart's values. It is nil for any other document.
func fromValues(root *yaml.Node, ownsKey func(string) bool) (*Document, error) {
	if !isChartValues(root) {
		// An umbrella chart keeps a dependency's values under its name.
		if root = at(root, "pulsar"); !isChartValues(root) {
			return nil, nil
		}
	}
	doc := &Document{Kind: HelmValues, Standalone: scalar(at(root, "standalone", "enabled")) == "true"}
	component := "broker"
	if doc.Standalone {
		component = "standalone"
	}
	doc.ImageTag = cmp.Or(scalar(at(root, "images", component, "tag")), scalar(at(root, "defaultPulsarImageTag")))

	section := at(root, component)
	doc.misplaced(ownsKey, root, section, at(root, "configData"), at(section, "config"), at(root, "bookkeeper", "configData"))
	if name := at(root, "clusterName"); scalar(name) != "" {
		doc.Entries = append(doc.Entries, Entry{Key: "clusterName", Value: name.Value, Line: name.Line})
	}
	data := at(section, "configData")
	if scalar(data) != "" || len(items(data)) > 0 {
		return nil, fmt.Errorf(`line %d: %s.configData must hold lines of the form key: "value"`, data.Line, component)
	}
	doc.variables(data)
	doc.extraEnvs(at(section, "extraEnvs"))

	count := at(root, "bookkeeper", "replicaCount")
	if scalar(count) != "" && scalar(at(root, "components", "bookkeeper")) != "false" {
		bookies, err := BookieCount(count.Value)
		if err != nil {
			return nil, fmt.Errorf("line %d: bookkeeper.replicaCount %w", count.Line, err)
		}
		doc.Bookies = &bookies
	}
	return doc, nil
}

func isChartValues(root *yaml.Node) bool {
	return slices.ContainsFunc([][]string{
		{"broker", "configData"}, {"broker", "extraEnvs"}, {"standalone", "configData"}, {"standalone", "enabled"},
		{"bookkeeper", "replicaCount"}, {"bookkeeper", "configData"}, {"components", "bookkeeper"},
		{"defaultPulsarImageTag"}, {"defaultPulsarImageRepository"}, {"images", "broker"}, {"pulsar_metadata"},
	}, func(path []string) bool { return at(root, path...) != nil })
}

// misplaced collects broker keys from where a slip of indentation or habit puts them.
func (d *Document) misplaced(ownsKey func(string) bool, places ...*yaml.Node) {
	for _, place := range places {
		for _, p := range pairs(place) {
			if ownsKey(p.key) {
				d.Entries = append(d.Entries, Entry{Key: p.key, Value: scalar(p.value), Line: p.line, Misplaced: true})
			}
		}
	}
}

// extraEnvs come last because a container's env overrides its envFrom.
func (d *Document) extraEnvs(list *yaml.Node) {
	seen := map[*yaml.Node]bool{}
	for _, item := range items(list) {
		if item = resolve(item); seen[item] {
			continue
		}
		seen[item] = true
		value := scalar(at(item, "value"))
		d.Entries = append(d.Entries, Entry{
			Key: scalar(at(item, "name")), Value: value, Line: item.Line, Listed: true,
			Indirect: at(item, "valueFrom") != nil || strings.Contains(value, "$("),
		})
	}
}
