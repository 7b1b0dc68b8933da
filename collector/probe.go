package collector

import (
	"maps"
	"time"

	"pulsar-lb-exporter/admin"
	"pulsar-lb-exporter/internal/snapshot"
)

// A probe that fails takes up to its own time limit, which may be longer than a poll.
const probeLifetime = 2 * time.Minute

type probeState struct {
	health
	took     time.Duration
	failures map[string]uint64
}

func (p *poll) runProbe() {
	// The real clock, as Config.Now may be a stepped one.
	began := time.Now()
	reason, err := p.config.Probe(p.ctx)
	took := time.Since(began)

	p.change(func(now time.Time) {
		state := &p.probe
		if state.failures == nil {
			state.failures = map[string]uint64{}
			for _, known := range p.config.ProbeReasons {
				state.failures[known] = 0
			}
		}
		if err != nil {
			if _, known := state.failures[reason]; !known {
				reason = "other"
			}
			state.failures[reason]++
			err = failure("write probe", admin.Reason(reason), "%w", err)
		}
		state.took = took
		state.note(now, err, p.config.Logger, "part", "write probe")
	})
}

func (c *Collector) judgeProbe(now time.Time) *snapshot.Probe {
	state := &c.probe
	if state.asked.IsZero() || !c.config.fresh(now, state.asked, 1) && now.Sub(state.asked).Abs() > probeLifetime {
		return nil
	}
	probe := &snapshot.Probe{Time: state.asked, Success: state.err == nil, Problem: problemOf(state.err), Failures: maps.Clone(state.failures)}
	if probe.Success {
		probe.Seconds = state.took.Seconds()
	}
	return probe
}
