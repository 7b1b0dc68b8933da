// Package conffile reads the four kinds of file in which people keep a broker's
// settings. It knows their syntax, and nothing of what a setting means.
//
// Such files hold secrets, so no error or note of this package quotes a value.
package conffile

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
)

// Prefix makes Pulsar's container image add a variable to broker.conf even if the file lacks the key.
const Prefix = "PULSAR_PREFIX_"

// Kind is a kind of file.
type Kind string

// The kinds of file.
const (
	BrokerConf Kind = "broker.conf"
	Env        Kind = "environment file"
	HelmValues Kind = "Helm values"
	ConfigMap  Kind = "ConfigMap"
	// EmbeddedConf is a ConfigMap that holds a whole broker.conf under one key.
	EmbeddedConf Kind = "broker.conf in a ConfigMap"
)

// Variables reports whether the entries reach a broker as environment variables,
// which the image's start script merges into the stock broker.conf.
func (k Kind) Variables() bool { return k == Env || k == HelmValues || k == ConfigMap }

// Syntax is what a user may say of a file whose name and content leave doubt.
type Syntax string

// The syntaxes.
const (
	Auto       Syntax = "auto"
	Properties Syntax = "conf"
	Dotenv     Syntax = "env"
	YAML       Syntax = "yaml"
)

// Entry is one assignment.
type Entry struct {
	// Key and Value are what the program that reads the file makes of it.
	Key, Value string
	// Line is where the entry starts.
	Line int
	// Text is a properties entry as its author sees it: UTF-8, unescaped nowhere, continuations joined.
	Text string
	// Swallowed are the lines that a trailing backslash joined to a properties entry.
	Swallowed []Entry
	// BadEscape marks a \u without four hex digits, for which Java refuses the whole file.
	BadEscape bool
	// Indirect marks a value that comes from a variable, a Secret or a command.
	Indirect bool
	// Exported marks a shell assignment that starts with export.
	Exported bool
	// Listed marks an item of the chart's extraEnvs.
	Listed bool
	// Misplaced marks a key in Helm values that the chart does not pass to the brokers.
	Misplaced bool
}

// Document is a file's entries for the broker, in the order in which they override each other.
type Document struct {
	Kind    Kind
	Entries []Entry
	// UTF16 marks a broker.conf that Java, which reads Latin-1, would see no key in.
	UTF16 bool
	// Standalone is true where the file's name or shape says so.
	Standalone bool
	// ImageTag and Bookies come from Helm values; Bookies is nil if they do not state it.
	ImageTag string
	Bookies  *int
	// Notes say how the file was read, where another program might read it otherwise.
	Notes []string
}

// Parse reads a file's bytes. ownsKey tells a key that only brokers have, by which
// their ConfigMap is found among others.
func Parse(name string, data []byte, syntax Syntax, ownsKey func(string) bool) (*Document, error) {
	text, utf16, err := decode(data)
	if err != nil {
		return nil, err
	}
	if syntax == Auto || syntax == "" {
		syntax = guess(name, strings.TrimPrefix(text, bom))
	}
	switch syntax {
	case Properties:
		standalone := strings.EqualFold(filepath.Base(name), standaloneConf)
		return &Document{Kind: BrokerConf, Entries: parseProperties(text), UTF16: utf16, Standalone: standalone}, nil
	case Dotenv:
		return parseEnv(text, utf16), nil
	case YAML:
		return parseYAML(text, ownsKey)
	default:
		return nil, fmt.Errorf("unknown format %q", syntax)
	}
}

const standaloneConf = "standalone.conf"

var (
	looksYAML = regexp.MustCompile(`(?m)\A\s*\{|^[ \t]*(apiVersion|configData|replicaCount):|` +
		`^(broker|bookkeeper|images|components|defaultPulsarImageTag|services|standalone):`)
	looksEnv = regexp.MustCompile(`(?m)^[ \t]*(export[ \t]|` + Prefix + `|PULSAR_(MEM|GC|EXTRA_OPTS)=)`)
)

// guess trusts a telling name over the content: PULSAR_PREFIX_ in a broker.conf is a mistake to report.
func guess(name, text string) Syntax {
	base := strings.ToLower(filepath.Base(name))
	switch ext := filepath.Ext(base); {
	case ext == ".yaml" || ext == ".yml" || ext == ".json" || looksYAML.MatchString(text):
		return YAML
	case ext == ".env" || ext == ".sh" || base == "env" || strings.HasPrefix(base, ".env"):
		return Dotenv
	case ext == ".conf" || ext == ".properties":
		return Properties
	case looksEnv.MatchString(text):
		return Dotenv
	default:
		return Properties
	}
}

// Assignment writes a line that sets name to value in a file of this kind.
// like is the entry that it replaces or sits beside.
func (k Kind) Assignment(name, value string, like Entry) string {
	switch {
	case like.Listed:
		return fmt.Sprintf("- {name: %s, value: %q}", name, value)
	case k == HelmValues || k == ConfigMap:
		return fmt.Sprintf("%s: %q", name, value)
	case like.Exported:
		return "export " + name + "=" + value
	default:
		return name + "=" + value
	}
}
