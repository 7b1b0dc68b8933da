package settings

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"pulsar-lb-exporter/internal/printable"
	"pulsar-lb-exporter/internal/settings/conffile"
)

// File is a settings file as written. What it means depends on the release: see Load.
type File struct {
	Name string
	Kind conffile.Kind
	// Bookies is the number that Helm values ask for; nil if the file does not say.
	Bookies *int
	// Notes say how the file was read, where that may surprise.
	Notes []string

	imageTag   string
	standalone bool
	exported   bool
	// set holds the last entry for each name of a setting, with and without the prefix.
	set map[string]conffile.Entry
	// lost are the lines that never reach a setting, in any release.
	lost []Misread
}

// ReadFile gives the settings of a broker that starts from a file of any of the four kinds.
// release may be empty. A wanted setting that Pulsar cannot use is an error.
func ReadFile(name string, r io.Reader, release string) (*Settings, error) {
	file, err := ParseFile(name, r, conffile.Auto)
	if err != nil {
		return nil, err
	}
	version, known := file.Release()
	if release != "" {
		if version, err = ParseRelease(release); err != nil {
			return nil, err
		}
	} else if !known {
		version = AssumedRelease()
	}
	loaded := file.Load(version)
	for _, m := range loaded.Misreads {
		if m.Key == "" || Wanted(string(m.Key)) && m.Effect.unusable() {
			return nil, fmt.Errorf("%s:%d: %s", file.Name, m.Line, m.Summary())
		}
	}
	return loaded.Settings, nil
}

// ParseFile reads a broker.conf, an environment file, the official chart's values or a ConfigMap.
// It refuses a file that is none of these. Errors start with the name and quote no value.
func ParseFile(name string, r io.Reader, syntax conffile.Syntax) (*File, error) {
	file, err := parseFile(name, r, syntax)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", printable.Text(name), err)
	}
	return file, nil
}

func parseFile(name string, r io.Reader, syntax conffile.Syntax) (*File, error) {
	data, err := conffile.ReadAll(r)
	if err != nil {
		return nil, err
	}
	doc, err := conffile.Parse(name, data, syntax, isBrokerKey)
	if err != nil {
		return nil, err
	}
	f := &File{
		Name: printable.Text(name), Kind: doc.Kind, Bookies: doc.Bookies, Notes: doc.Notes,
		imageTag: doc.ImageTag, standalone: doc.Standalone, set: map[string]conffile.Entry{},
	}
	for _, entry := range doc.Entries {
		f.exported = f.exported || entry.Exported
		if _, known := lookUp(f.unprefixed(entry.Key)); known && !entry.Misplaced {
			f.set[entry.Key] = entry
		}
	}
	f.lost = f.lostLines(doc)
	if !f.isBrokers() {
		return nil, notBrokers(data)
	}
	for _, key := range Keys() {
		if entry, ok := f.written(key); ok && entry.Indirect && key != ClusterName && key != NICSpeed {
			return nil, fmt.Errorf("line %d: the value of %s comes from a variable, a template or a Secret; "+
				"give the file with the value filled in", entry.Line, key)
		}
	}
	return f, nil
}

func (f *File) isBrokers() bool {
	for name := range f.set {
		if isBrokerKey(name) {
			return true
		}
	}
	return f.Kind == conffile.HelmValues || slices.ContainsFunc(f.lost, func(m Misread) bool { return isBrokerKey(string(m.Key)) })
}

func notBrokers(data []byte) error {
	if strings.Contains(strings.ReplaceAll(string(data), "\r", ""), "\nData\n====\n") {
		return errors.New("this is the output of kubectl describe; use kubectl get configmap NAME -o yaml")
	}
	return errors.New("holds no setting that marks it as a Pulsar broker's, such as managedLedgerDefaultEnsembleSize; " +
		"expected a broker.conf, an environment file, the official chart's values or a ConfigMap")
}

// Release is the one in the image tag of Helm values.
func (f *File) Release() (Release, bool) {
	release, err := ParseRelease(f.imageTag)
	return release, err == nil
}

func (f *File) unprefixed(name string) string {
	if f.Kind.Variables() {
		return strings.TrimPrefix(name, conffile.Prefix)
	}
	return name
}

// written finds the entry that counts for a key. A prefixed variable wins wherever it stands.
func (f *File) written(key Key) (conffile.Entry, bool) {
	if entry, ok := f.set[conffile.Prefix+string(key)]; ok {
		return entry, true
	}
	entry, ok := f.set[string(key)]
	return entry, ok
}

// Line is where the file sets a key, or 0.
func (f *File) Line(key Key) int {
	entry, _ := f.written(key)
	return entry.Line
}

// Assignment writes the line that sets a key in this file, on all of the given releases.
// It adds the prefix only where needed, since the chart itself reads the bare ensemble size.
func (f *File) Assignment(key Key, value string, releases ...Release) string {
	like, _ := f.written(key)
	like.Exported = f.exported
	name := string(key)
	needed := slices.ContainsFunc(releases, func(r Release) bool { return r.needsPrefix(key) })
	if f.Kind.Variables() && (needed || strings.HasPrefix(like.Key, conffile.Prefix)) {
		name = conffile.Prefix + name
	}
	return f.Kind.Assignment(name, value, like)
}
