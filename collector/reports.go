package collector

import (
	"cmp"
	"errors"
	"time"

	"pulsar-lb-exporter/admin"
	"pulsar-lb-exporter/internal/load"
	"pulsar-lb-exporter/internal/printable"
)

// usageInterval is the least time between two reads that advance an extensible broker's smoothing.
const usageInterval = time.Minute

func (p *poll) readReports() {
	ids := inspect(p, func(now time.Time) []string {
		var due []string
		for _, id := range p.brokers.ids {
			if b := p.brokers.byID[id]; b.failures == 0 || p.config.due(now, b.asked, b.pollsToWait()) {
				due = append(due, id)
			}
		}
		return due
	})
	p.each("report", ids, p.readReport)
}

// pollsToWait backs off from a broker that is struggling: 1, 1, 2, then 4 polls.
func (b *broker) pollsToWait() int { return min(1<<min(max(b.failures-2, 0), 8), everyFewPolls) }

func (p *poll) readReport(id string) {
	var b *broker
	var base string
	before := inspect(p, func(time.Time) broker {
		if b = p.brokers.byID[id]; b == nil {
			return broker{}
		}
		base = p.brokers.addressOf(b)
		return *b
	})
	if b == nil {
		return
	}
	report, err := p.fetchReport(base, b, before)
	p.change(func(now time.Time) {
		if p.brokers.byID[id] != b {
			return
		}
		if err == nil {
			err = p.checkIdentity(base, b, report)
		}
		if err == nil {
			p.accept(now, b, report)
		} else {
			b.noteFailure(err)
		}
		changed := (err == nil) != (b.err == nil) || b.asked.IsZero()
		p.sources.brokers.count(err)
		b.note(now, err, p.config.Logger, "broker", id)
		if changed {
			p.judgeBrokerSource(now)
		}
	})
}

// fetchReport runs without the lock, so it reads the broker from a copy.
func (p *poll) fetchReport(base string, b *broker, before broker) (*load.Report, error) {
	if base == "" {
		return nil, failure(before.name, reasonNoAddress, "the id is not a host and port, so the broker cannot be asked")
	}
	// A refused load report costs the broker a stack trace, so it is asked for only once.
	if before.manager != load.Extensible {
		report, err := p.brokerAPI.LoadReport(p.ctx, base)
		named := inspect(p, func(time.Time) load.Manager { return p.settings.namedManager() })
		switch {
		case errors.Is(err, admin.ErrEmptyReply) && named == load.Noop:
			release, err := p.brokerAPI.Version(p.ctx, base)
			return &load.Report{BrokerID: before.id, Version: release, Manager: load.Noop}, err
		case errors.Is(err, admin.ErrNoLoadReport), reasonOf(err) == admin.ReasonServerError && named == load.Extensible:
		default:
			return report, err
		}
	}
	return p.fetchUsage(base, b, before)
}

// fetchUsage checks at every poll that the broker lives, and reads its usage once a minute.
func (p *poll) fetchUsage(base string, b *broker, before broker) (*load.Report, error) {
	release, err := p.brokerAPI.Version(p.ctx, base)
	if err != nil {
		return nil, err
	}
	due := inspect(p, func(now time.Time) bool {
		if !b.usageAsked.IsZero() && now.Sub(b.usageAsked).Abs() < usageInterval {
			return false
		}
		b.usageAsked = now
		return true
	})
	if !due && before.err == nil && before.report != nil {
		return before.report, nil
	}
	if !due {
		return nil, cmp.Or(before.err, failure(base, admin.ReasonBadReply, "no usage yet"))
	}
	report, host, err := p.brokerAPI.Usage(p.ctx, base)
	if err != nil {
		return nil, err
	}
	_, port, _ := splitID(before.id)
	report.BrokerID, report.Version = host+":"+port, release
	return report, nil
}

// checkIdentity keeps a proxy or Service from having one broker counted many times.
func (c *Collector) checkIdentity(base string, b *broker, report *load.Report) error {
	describes := func(id string) bool {
		return namesID(report.BrokerID, id) || namesID(report.WebURL, id) || namesID(report.WebURLTLS, id)
	}
	if describes(b.id) {
		return nil
	}
	// An advertised listener replaces the broker's own URL. It will do if no other broker has it.
	webURL := func(r *load.Report) string { return cmp.Or(r.WebURL, r.WebURLTLS) }
	believable := report.HasWebListener && report.BrokerID == ""
	for id, other := range c.brokers.byID {
		if !believable {
			break
		}
		believable = other == b || !describes(id) && (other.report == nil || webURL(other.report) != webURL(report))
	}
	if believable {
		return nil
	}
	return failure(base, reasonWrongBroker, "the reply describes %s, not %s; each broker's id must lead to that broker, not to a proxy or Service",
		printable.Name(cmp.Or(report.BrokerID, webURL(report), "no broker")), b.name)
}

func (c *Collector) accept(now time.Time, b *broker, report *load.Report) {
	if b.report != nil && !report.Started.Equal(b.report.Started) {
		c.balance.moves.end(now, b.life, b.report)
		b.life, b.report, b.published = &life{id: b.id}, nil, nil
		b.forgetSettings()
	}
	if b.settled && report != b.report {
		c.balance.moves.compare(now, b.life, b.report, report)
	}
	if b.published == nil || !report.Published.Equal(b.published.Published) {
		b.published = report
	}
	b.report, b.manager, b.release = report, report.Manager, printable.Name(report.Version)
	b.settled, b.failures = true, 0
}

func (b *broker) noteFailure(err error) {
	switch reasonOf(err) {
	case admin.ReasonRefused:
		// The process has gone, and may come back with other settings. Asking again costs it nothing.
		b.manager, b.failures = "", 0
		b.forgetSettings()
	case admin.ReasonTimeout, admin.ReasonThrottled, admin.ReasonServerError, admin.ReasonTooLarge, admin.ReasonNetwork:
		b.failures++
	default:
		b.failures = 0
	}
}
