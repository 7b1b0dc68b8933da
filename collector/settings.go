package collector

import (
	"context"
	"strings"
	"time"

	"pulsar-lb-exporter/admin"
	"pulsar-lb-exporter/internal/load"
	"pulsar-lb-exporter/internal/settings"
)

// peersPerPoll spreads the reading of every broker's settings over several polls.
const peersPerPoll = 50

// settingsState holds the settings in force. They stay so while no broker answers.
type settingsState struct {
	current *settings.Settings
	from    string
	// release is for when no broker reports its own.
	release string
}

func (s *settingsState) namedManager() load.Manager {
	switch {
	case s.current == nil:
		return ""
	case s.current.Extensible():
		return load.Extensible
	case strings.HasSuffix(s.current.LoadManager, ".NoopLoadManager"):
		return load.Noop
	}
	return load.Modular
}

func (b *broker) forgetSettings() { b.settings, b.startedWith, b.settingsRead = nil, nil, time.Time{} }

func (b *broker) keepSettings(now time.Time, read *settings.Settings) {
	b.settings, b.settingsRead = read, now
	if b.startedWith == nil {
		b.startedWith = read
	}
}

func (c *Collector) fetchSettings(ctx context.Context, base string) (*settings.Settings, error) {
	values, err := c.brokerAPI.Settings(ctx, base, settings.Wanted)
	if err != nil {
		return nil, err
	}
	read, err := settings.FromRuntime(values)
	if err != nil {
		return nil, failure(base, admin.ReasonBadReply, "cannot use the running settings: %w", err)
	}
	if c.file != nil {
		read = read.WithFileOnly(c.file)
	}
	return read, nil
}

// readLeaderSettings reads the settings that drive shedding. Where the leader has never
// been within reach, any broker's stand in for them.
func (p *poll) readLeaderSettings() {
	var leader *broker
	var base string
	var known bool
	err := inspect(p, func(time.Time) error {
		if leader = p.brokers.byID[p.brokers.leader]; leader == nil {
			return nil
		}
		base, known = p.brokers.addressOf(leader), leader.settings != nil
		if reasonOf(leader.err) == admin.ReasonRefused || reasonOf(leader.err) == admin.ReasonBadReply {
			return nil
		}
		return leader.err
	})
	if err == nil && base != "" {
		var read *settings.Settings
		if read, err = p.fetchSettings(p.ctx, base); err == nil {
			p.change(func(now time.Time) { p.adoptFromLeader(now, leader, read) })
			return
		}
	}
	if known && err != nil {
		p.change(func(now time.Time) { p.noteSettings(now, err) })
		return
	}
	p.readAnySettings()
}

func (p *poll) readAnySettings() {
	read := askEntry(p, p.fetchSettings)
	var release string
	if read.err == nil {
		// Without a release, only the findings that depend on one are missed.
		release, _ = p.brokerAPI.Version(p.ctx, read.base)
	}
	p.change(func(now time.Time) {
		if p.noteSettings(now, read.err); read.err == nil {
			p.settings = settingsState{current: read.value, from: read.base, release: release}
		}
	})
}

func (c *Collector) noteSettings(now time.Time, err error) {
	c.sources.settings.count(err)
	c.sources.settings.set(now, err)
}

func (c *Collector) adoptFromLeader(now time.Time, leader *broker, read *settings.Settings) {
	if c.settings.current != c.file && read.Equal(c.settings.current) {
		read = c.settings.current
	}
	// A change at run time reaches every broker, so the older copies must not pass for disagreement.
	if leader.settings != nil && !read.Equal(leader.settings) {
		for _, b := range c.brokers.byID {
			b.settings, b.settingsRead = nil, time.Time{}
		}
	}
	leader.keepSettings(now, read)
	c.settings.current, c.settings.from = read, leader.name
	c.noteSettings(now, nil)
}

// readPeerSettings finds brokers that disagree with the leader, and what each started with.
func (p *poll) readPeerSettings() {
	peers := map[string]*broker{}
	bases := map[string]string{}
	ids := inspect(p, func(now time.Time) (due []string) {
		for _, id := range p.brokers.ids {
			b, polls := p.brokers.byID[id], peerSettingsPolls
			if b.settings != p.settings.current {
				polls = everyFewPolls
			}
			if id != p.brokers.leader && b.err == nil && b.report != nil && p.config.due(now, b.settingsRead, polls) {
				due, peers[id], bases[id] = append(due, id), b, p.brokers.addressOf(b)
			}
			if p.onTimer() && len(due) == peersPerPoll {
				break
			}
		}
		return due
	})
	p.each("settings", ids, func(id string) {
		read, err := p.fetchSettings(p.ctx, bases[id])
		p.change(func(now time.Time) {
			b := peers[id]
			if err != nil {
				p.sources.settings.count(err)
				b.settings, b.settingsRead = nil, now
				return
			}
			if read.Equal(p.settings.current) {
				read = p.settings.current
			}
			b.keepSettings(now, read)
		})
	})
}
