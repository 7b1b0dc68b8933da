package shedder

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"pulsar-lb-exporter/internal/load"
)

// Resting reports whether a bundle was shed too lately to be shed again.
type Resting func(bundle string) bool

// Rests reports whether a bundle that was shed at the given time is still in its grace period.
func (c Config) Rests(shed, now time.Time) bool {
	return c.GracePeriod > 0 && now.Sub(shed) <= c.GracePeriod
}

// Plan is what a pair would move if it fired now.
type Plan struct {
	// Bundles is in the order of choice, largest first.
	Bundles []string
	// Obstacle says why Bundles is empty.
	Obstacle State
	// Budget is the traffic that may move: messages a second if ByMessages, else bytes a second.
	Budget     float64
	ByMessages bool
}

// Plan chooses bundles. The leader ranks them by a short-term average that it alone
// has, so on a live cluster the choice is an estimate.
func (c Config) Plan(pair Pair, resting Resting) Plan {
	hot, cold := pair.Hot.Report.Traffic, pair.Cold.Report.Traffic
	messages := float64((hot.Messages() - cold.Messages()) * c.UnloadShare)
	bytes := float64((hot.Bytes() - cold.Bytes()) * c.UnloadShare)

	var plan Plan
	switch {
	case messages > c.MinMessages:
		plan = Plan{Budget: messages, ByMessages: true}
	case bytes > c.MinBytes:
		plan = Plan{Budget: bytes}
	case hot.Messages() <= cold.Messages() && hot.Bytes() <= cold.Bytes() && cold.Messages() > 0:
		return Plan{Obstacle: HotHasLessTraffic}
	default:
		return Plan{Obstacle: BelowTrafficFloor}
	}
	plan.fill(pair.Hot.Report.Bundles, resting)
	return plan
}

func (p *Plan) fill(bundles []load.Bundle, resting Resting) {
	size := func(b load.Bundle) float64 {
		if p.ByMessages {
			return b.Messages
		}
		return b.Bytes
	}
	obstacle := BundlesTooLarge
	var movable []load.Bundle
	for _, bundle := range bundles {
		if fits := size(bundle) > 0 && size(bundle) <= p.Budget; !fits || pinned(bundle.Name) {
			continue
		}
		if resting(bundle.Name) {
			obstacle = GracePeriod
			continue
		}
		movable = append(movable, bundle)
	}
	slices.SortStableFunc(movable, func(a, b load.Bundle) int { return cmp.Compare(size(b), size(a)) })

	left := p.Budget
	for _, bundle := range movable {
		if size(bundle) <= left {
			p.Bundles = append(p.Bundles, bundle.Name)
			left -= size(bundle)
		}
	}
	if len(p.Bundles) == 0 {
		p.Obstacle = obstacle
	}
}

// pinnedBundle matches a broker's own heartbeat and SLA namespaces. pulsar/system is not one.
var pinnedBundle = regexp.MustCompile(`^(pulsar|sla-monitor/[^/]+)/[^:]+:\d+/[^/]+$`)

func pinned(bundle string) bool {
	return strings.Contains(bundle, ":") && pinnedBundle.MatchString(bundle)
}
