package collector

import (
	"cmp"
	"time"

	"pulsar-lb-exporter/internal/audit"
	"pulsar-lb-exporter/internal/printable"
	"pulsar-lb-exporter/internal/snapshot"
)

// judge turns what has been read into a snapshot that shares nothing changeable with the state.
func (c *Collector) judge(now time.Time) *snapshot.Snapshot {
	s := &snapshot.Snapshot{Time: now, Cluster: c.clusterName(), Verdict: snapshot.CannotTell, Sources: []snapshot.Source{}, Findings: []snapshot.Finding{}}
	if !c.polled {
		return s
	}
	if s.Settings = c.settings.current; s.Settings != nil {
		s.SettingsFrom, s.Standalone = printable.Name(c.settings.from), s.Settings.Standalone
		s.SettingsFromFile = s.Settings == c.file
	}
	s.Version = c.release()

	addSource := func(source *source, polls int) {
		if !source.asked.IsZero() {
			s.Sources = append(s.Sources, source.view(c.config, now, polls))
		}
	}
	addSource(c.sources.brokers, 1)
	addSource(c.sources.settings, 1)
	s.Balance = c.judgeBalance(now)
	if c.hasStorage() {
		addSource(c.sources.bookies, 1)
		addSource(c.sources.policies, everyFewPolls)
		s.Storage = c.judgeStorage(now)
	}
	s.Probe = c.judgeProbe(now)
	s.Findings = append(s.Findings, audit.Mute(audit.Cluster(s), c.config.MuteFindings)...)
	s.Verdict = snapshot.VerdictOn(s.Findings, len(s.Unseen()) > 0)
	return s
}

func (c *Collector) clusterName() string {
	name := c.config.Cluster
	if c.file != nil {
		name = cmp.Or(name, c.file.Cluster)
	}
	if c.settings.current != nil {
		name = cmp.Or(name, c.settings.current.Cluster)
	}
	return printable.Name(cmp.Or(name, "unknown"))
}

func (c *Collector) release() string {
	if leader := c.brokers.byID[c.brokers.leader]; leader != nil && leader.release != "" {
		return leader.release
	}
	return c.settings.release
}
