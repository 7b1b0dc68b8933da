package shedder

import (
	"fmt"
	"time"

	"pulsar-lb-exporter/internal/printable"
)

// A move shows in load reports up to a minute late, so one unanswered trigger proves nothing.
const (
	overdueTriggers = 2
	overdueAfter    = 3 * time.Minute
)

// Situation is what decides whether a gap will close, besides the hit counts.
type Situation struct {
	Now    time.Time
	Config Config
	// Widest is the first of Pairs.
	Widest Pair
	// Spread is that of the freshest reports; nil where it is unknown.
	Spread  *float64
	Resting Resting
	// Halted is why no round runs at all, if none does.
	Halted string
	// Other is what runs instead of AvgShedder, if anything does.
	Other string
}

// Diagnose gives the state of the widest pair, and says it in words. Both are empty where it is unknown.
func (m *Model) Diagnose(s Situation) (State, string) {
	c, pair := s.Config, s.Widest
	if pair.under(c.LowThreshold) {
		return s.diagnoseWithoutGap()
	}
	gap := fmt.Sprintf("%s scores %.1f points more than %s", pair.Hot.ID, pair.Gap(), pair.Cold.ID)
	switch {
	case s.Halted != "":
		return SheddingDisabled, fmt.Sprintf("%s, and nothing will move: %s.", gap, s.Halted)
	case s.Other != "":
		return OtherShedder, fmt.Sprintf("%s, but %s runs instead of AvgShedder and may leave it so.", gap, s.Other)
	}
	plan := c.Plan(pair, s.Resting)
	if plan.Obstacle != "" {
		return plan.Obstacle, fmt.Sprintf("%s, but %s.", gap, plan.explain(c, pair))
	}
	if waiting := m.expected[pair.Hot.ID]; waiting.triggers >= overdueTriggers && s.Now.Sub(waiting.since) >= overdueAfter {
		return Overdue, fmt.Sprintf("%s. AvgShedder should have fired %d times, yet no bundle has left it; read the leader's log.",
			gap, waiting.triggers)
	}
	return Counting, fmt.Sprintf("%s. If that lasts, AvgShedder should move %s in about %s.",
		gap, printable.Count(len(plan.Bundles), "bundle"), printable.Count(m.RoundsLeft(c, pair), "round"))
}

func (s Situation) diagnoseWithoutGap() (State, string) {
	low := s.Config.LowThreshold
	switch {
	case s.Spread == nil:
		return "", ""
	case *s.Spread < float64(low):
		return Balanced, fmt.Sprintf("The spread is %.1f points, below the threshold of %d.", *s.Spread, low)
	}
	return LeaderViewStale, fmt.Sprintf("The spread is %.1f points, but the leader still sees %.1f, below the threshold of %d. "+
		"By default a broker publishes after a change of 10 points, or after 15 minutes.", *s.Spread, s.Widest.Gap(), low)
}

func (p Plan) explain(c Config, pair Pair) string {
	hot, cold := pair.Hot.Report.Traffic, pair.Cold.Report.Traffic
	budget := fmt.Sprintf("%.0f bytes/s", p.Budget)
	if p.ByMessages {
		budget = fmt.Sprintf("%.0f msg/s", p.Budget)
	}
	switch p.Obstacle {
	case HotHasLessTraffic:
		return fmt.Sprintf("it carries no more traffic (%.0f against %.0f msg/s), so AvgShedder moves nothing; "+
			"look for weaker hardware or other work on it", hot.Messages(), cold.Messages())
	case BelowTrafficFloor:
		return fmt.Sprintf("their traffic (%.0f and %.0f msg/s) differs too little: the share to move must exceed "+
			"minUnloadMessage=%.0f or minUnloadMessageThroughput=%.0f", hot.Messages(), cold.Messages(), c.MinMessages, c.MinBytes)
	case GracePeriod:
		return fmt.Sprintf("every bundle that fits the %s to move was itself moved in the last %.0f minutes", budget, c.GracePeriod.Minutes())
	default:
		return fmt.Sprintf("each of its busy bundles is larger than the %s that may move; split a bundle or partition the topic", budget)
	}
}
