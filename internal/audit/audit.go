// Package audit finds the settings and conditions that harm balance or put writes at
// risk, and says how to fix each.
package audit

import (
	"cmp"
	"slices"
	"strings"

	"pulsar-lb-exporter/internal/printable"
	"pulsar-lb-exporter/internal/settings"
	"pulsar-lb-exporter/internal/snapshot"
)

// audit is one pass over a running cluster or a file.
type audit struct {
	settings *settings.Settings
	// release is nil where it is not known.
	release *settings.Release
	// file is nil for a running cluster, and loaded is then empty.
	file   *settings.File
	loaded settings.Loaded

	findings []snapshot.Finding
}

// Cluster judges a running cluster. The findings are worst first.
func Cluster(s *snapshot.Snapshot) []snapshot.Finding {
	if s.Settings == nil {
		return nil
	}
	a := &audit{settings: s.Settings}
	if release, err := settings.ParseRelease(s.Version); err == nil {
		a.release = &release
	}
	if s.Storage != nil {
		a.checkStorage(s.Storage)
	}
	// A file's release is a guess, and the defaults that would be blamed depend on it.
	if s.SettingsFromFile {
		return a.sorted()
	}
	a.checkBalance()
	if s.Balance != nil && !s.Standalone {
		a.checkBrokers(s.Balance.Brokers)
	}
	return a.sorted()
}

func (a *audit) sorted() []snapshot.Finding {
	ids := IDs()
	slices.SortStableFunc(a.findings, func(x, y snapshot.Finding) int {
		return cmp.Compare(slices.Index(ids, x.ID), slices.Index(ids, y.ID))
	})
	return a.findings
}

// add records a finding about some keys. Unless it says itself what was seen, that is their values.
func (a *audit) add(f snapshot.Finding, keys ...settings.Key) {
	var seen []string
	for _, key := range keys {
		// The default stands in for such a value, and must not be blamed.
		if slices.Contains(a.loaded.Unknown, key) {
			return
		}
		seen = append(seen, a.seen(key))
		if a.file != nil {
			f.Line = cmp.Or(f.Line, a.file.Line(key))
		}
	}
	if a.file != nil {
		f.File = a.file.Name
	}
	f.Level, f.Seen = LevelOf(f.ID), printable.Text(cmp.Or(f.Seen, strings.Join(seen, ", ")))
	f.Summary, f.Note = printable.Text(f.Summary), printable.Text(f.Note)
	a.findings = append(a.findings, f)
}

func (a *audit) seen(key settings.Key) string {
	text := string(key) + "=" + a.settings.Value(key)
	if a.file != nil && a.loaded.Written[key] != a.settings.Value(key) {
		text += " (the default)"
	}
	return text
}

// change is one setting that a fix asks for.
type change struct {
	key   settings.Key
	value string
}

// paste writes changes in the syntax of the audited file, or else of a broker.conf.
func (a *audit) paste(changes ...change) string {
	lines := make([]string, len(changes))
	for i, c := range changes {
		lines[i] = string(c.key) + "=" + c.value
		if a.file != nil {
			lines[i] = a.file.Assignment(c.key, c.value, *a.release)
		}
		lines[i] = printable.Text(lines[i])
	}
	return strings.Join(lines, "\n")
}

const needsRestart = "It takes effect when the brokers restart."
