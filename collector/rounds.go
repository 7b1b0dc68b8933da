package collector

import (
	"math"
	"time"

	"pulsar-lb-exporter/internal/load"
	"pulsar-lb-exporter/internal/settings"
	"pulsar-lb-exporter/internal/shedder"
)

// balanceState is what the leader would have in its heap, and what was seen of its doings.
type balanceState struct {
	model shedder.Model
	// leader is the process that the model stands for.
	leader *life
	// lastRound is when the latest round was due, and rounds counts them.
	lastRound time.Time
	rounds    uint64

	movesExpected, nothingToMove uint64
	imbalanceSince               time.Time
	moves                        moveTracker
}

// advanceBalance does what depends on time. It runs once a poll, so that scrapes change nothing.
func (c *Collector) advanceBalance(now time.Time) {
	c.polled = true
	c.judgeBrokerSource(now)

	state := &c.balance
	for id := range state.moves.shedders {
		state.model.Moved(id)
	}
	clear(state.moves.shedders)

	current := c.settings.current
	if current == nil {
		state.moves.forget(now, 0)
		return
	}
	state.moves.forget(now, current.Shedder.GracePeriod)
	if !c.config.fresh(now, c.brokers.listed, 1) {
		return
	}
	switch spread := c.spread(now); {
	case spread == nil:
	case *spread < float64(current.Shedder.LowThreshold):
		state.imbalanceSince = time.Time{}
	case state.imbalanceSince.IsZero() || now.Before(state.imbalanceSince):
		state.imbalanceSince = now
	}
	c.followLeader(now)
	if c.modelled() && c.roundIsDue(now, current.Shedder.Interval) {
		c.runRound(now, current.Shedder)
	}
}

// followLeader starts the counts again under a new leader, whose first round comes an interval later.
func (c *Collector) followLeader(now time.Time) {
	leader := c.brokers.byID[c.brokers.leader]
	if leader == nil || leader.life == c.balance.leader {
		return
	}
	if c.balance.leader != nil {
		c.balance.model, c.balance.lastRound = shedder.Model{}, now
	}
	c.balance.leader = leader.life
}

// roundIsDue keeps to the beat of the interval, and never makes up a round that was missed.
func (c *Collector) roundIsDue(now time.Time, interval time.Duration) bool {
	state := &c.balance
	interval = max(interval, c.config.Interval)
	switch elapsed := now.Sub(state.lastRound); {
	case state.lastRound.IsZero() && len(c.publishedReports()) == 0:
		return false
	case state.lastRound.IsZero(), elapsed >= interval+c.config.Interval:
		state.lastRound = now
	case elapsed < -c.config.Interval:
		state.lastRound = now
		return false
	case elapsed >= interval-c.config.Interval/2:
		state.lastRound = state.lastRound.Add(interval)
	default:
		return false
	}
	return true
}

func (c *Collector) runRound(now time.Time, config shedder.Config) {
	state, brokers := &c.balance, c.publishedReports()
	// Pulsar skips such rounds, which freezes the counts.
	if len(brokers) < 2 {
		return
	}
	state.rounds++
	if c.halted() != "" {
		return
	}
	for _, trigger := range state.model.Round(now, config, brokers, c.resting(now, config)) {
		if len(trigger.Bundles) > 0 {
			state.movesExpected++
		} else {
			state.nothingToMove++
		}
	}
}

// publishedReports includes silent brokers, which the leader still counts for as long as they are registered.
func (c *Collector) publishedReports() []shedder.Broker {
	brokers := make([]shedder.Broker, 0, len(c.brokers.ids))
	for _, id := range c.brokers.ids {
		if b := c.brokers.byID[id]; listsBundles(b.published) {
			brokers = append(brokers, shedder.Broker{ID: id, Report: b.published})
		}
	}
	return brokers
}

func listsBundles(r *load.Report) bool {
	return r != nil && (r.Manager == load.Modular || r.Manager == load.Simple)
}

func (c *Collector) resting(now time.Time, config shedder.Config) shedder.Resting {
	return func(bundle string) bool {
		shed, found := c.balance.moves.lastShed(bundle)
		return found && config.Rests(shed, now)
	}
}

// leaderManager is the load manager that the leader really runs, as far as is known.
func (c *Collector) leaderManager() load.Manager {
	if leader := c.brokers.byID[c.brokers.leader]; leader != nil && leader.report != nil {
		return leader.report.Manager
	}
	return c.settings.namedManager()
}

// modelled is false under the load managers that can never have an AvgShedder.
func (c *Collector) modelled() bool {
	manager := c.leaderManager()
	return manager == load.Modular || manager == load.Simple
}

// strategy names what sheds load. The setting is dynamic, but read only when a broker starts.
func (c *Collector) strategy() (name string, isAvgShedder bool) {
	running := c.settings.current
	if leader := c.brokers.byID[c.brokers.leader]; leader != nil && leader.startedWith != nil {
		running = leader.startedWith
	}
	manager, class := c.leaderManager(), running.SheddingStrategy
	switch {
	case manager == load.Simple:
		class = settings.SimpleManager
	case class == settings.AvgShedder && (manager != load.Modular || !running.HasAvgShedder()):
		// Such a broker falls back to a shedder that nothing names.
		return "another shedder", false
	}
	return settings.SimpleName(class), class == settings.AvgShedder
}

// halted says why no round runs, if none does.
func (c *Collector) halted() string {
	switch current := c.settings.current; {
	case !current.BalancerEnabled:
		return "loadBalancerEnabled is false"
	case !current.SheddingEnabled:
		return "loadBalancerSheddingEnabled is false"
	case !c.brokers.leaderRead.IsZero() && c.brokers.leader == "":
		return "no leader is elected"
	}
	return ""
}

// freshScore is nil where the broker is silent, or its score is unknown or not finite.
func (c *Collector) freshScore(now time.Time, b *broker) *float64 {
	if b.err != nil || !c.config.fresh(now, b.lastSuccess, 1) {
		return nil
	}
	return c.score(b.report)
}

func (c *Collector) score(r *load.Report) *float64 {
	if r == nil || r.Manager == load.Noop || c.settings.current == nil {
		return nil
	}
	if score, _ := c.settings.current.Shedder.Weights.Score(r); isFinite(score) {
		return &score
	}
	return nil
}

// spread is nil where one broker of several reports: its 0 would pass for balance.
func (c *Collector) spread(now time.Time) *float64 {
	lowest, highest, scored := math.Inf(1), math.Inf(-1), 0
	for _, b := range c.brokers.byID {
		if score := c.freshScore(now, b); score != nil {
			lowest, highest, scored = min(lowest, *score), max(highest, *score), scored+1
		}
	}
	if spread := highest - lowest; scored >= min(2, len(c.brokers.ids)) && isFinite(spread) {
		return &spread
	}
	return nil
}

func isFinite(value float64) bool { return !math.IsNaN(value) && !math.IsInf(value, 0) }
