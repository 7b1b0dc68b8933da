package collector

import (
	"fmt"
	"time"

	"pulsar-lb-exporter/admin"
	"pulsar-lb-exporter/internal/load"
	"pulsar-lb-exporter/internal/printable"
	"pulsar-lb-exporter/internal/shedder"
	"pulsar-lb-exporter/internal/snapshot"
)

func (c *Collector) judgeBalance(now time.Time) *snapshot.Balance {
	set, state := &c.brokers, &c.balance
	if !c.config.fresh(now, set.listed, 1) {
		return nil
	}
	balance := &snapshot.Balance{
		Brokers:     make([]snapshot.Broker, 0, len(set.ids)),
		LeaderKnown: c.config.fresh(now, set.leaderRead, 1),
		Spread:      c.spread(now),
		Rounds:      state.rounds,
	}
	if balance.LeaderKnown {
		balance.Leader = printable.Name(set.leader)
	}
	for _, id := range set.ids {
		b := set.byID[id]
		balance.Brokers = append(balance.Brokers, c.judgeBroker(now, b, balance.LeaderKnown && id == set.leader))
		if balance.Moves == nil && listsBundles(b.report) {
			balance.Moves = &snapshot.Moves{Total: state.moves.total, Returns: state.moves.returns}
		}
	}
	if c.settings.current != nil {
		c.judgeShedding(now, balance)
	}
	return balance
}

func (c *Collector) judgeBroker(now time.Time, b *broker, leads bool) snapshot.Broker {
	err := b.verdict(c.config, now, 1, b.name)
	view := snapshot.Broker{
		ID: b.name, Up: err == nil, Leader: leads, Problem: problemOf(err),
		Settings: b.settings, StartedWith: b.startedWith,
	}
	if listsBundles(b.published) {
		view.Published, view.PublishedScore, view.LastPublish = b.published, c.score(b.published), b.published.Published
		if c.settings.current != nil && c.modelled() {
			hits := c.balance.model.Hits(b.id)
			view.Hits = &snapshot.Hits{Low: hits.Low, High: hits.High}
		}
	}
	if !view.Up {
		return view
	}

	report := b.report
	view.Version, view.Manager, view.Started = b.release, report.Manager, report.Started
	if listsBundles(report) {
		view.NoBandwidthLimit = !(report.BandwidthIn.Limit > 0 && report.BandwidthOut.Limit > 0)
		if t := report.Traffic; isFinite(t.Messages()) && isFinite(t.Bytes()) {
			view.Traffic = &snapshot.Traffic{
				MessagesIn: t.MessagesIn, MessagesOut: t.MessagesOut, BytesIn: t.BytesIn, BytesOut: t.BytesOut, Bundles: len(report.Bundles),
			}
		}
	}
	if c.settings.current != nil && report.Manager != load.Noop {
		c.judgeScore(&view, report)
	}
	return view
}

func (c *Collector) judgeScore(view *snapshot.Broker, report *load.Report) {
	weights := c.settings.current.Shedder.Weights
	view.Resources = map[shedder.Resource]float64{}
	for _, term := range weights.Terms(report) {
		if term.Limited && isFinite(term.Points) {
			view.Resources[term.Resource] = term.Points
		}
	}
	score, resource := weights.Score(report)
	if !isFinite(score) {
		view.Problem = &snapshot.Problem{
			Reason: string(admin.ReasonBadReply),
			Detail: fmt.Sprintf("%s reports a usage that gives a score of %v, and the leader may drain it", view.ID, score),
		}
		return
	}
	view.Score, view.DecidingResource = &score, resource
}

func (c *Collector) judgeShedding(now time.Time, balance *snapshot.Balance) {
	state, config := &c.balance, c.settings.current.Shedder
	strategy, isAvgShedder := c.strategy()
	strategy = printable.Name(strategy)
	balance.Shedder = &snapshot.Shedder{
		Active: isAvgShedder && c.halted() == "", Strategy: strategy, Modelled: c.modelled(),
		LowThreshold: config.LowThreshold, HighThreshold: config.HighThreshold, LowHits: config.LowHits, HighHits: config.HighHits,
		IntervalSeconds: config.Interval.Seconds(), MovesExpected: state.movesExpected, NothingToMove: state.nothingToMove,
	}
	if !c.modelled() {
		return
	}
	if balance.Spread != nil && *balance.Spread >= float64(config.LowThreshold) {
		balance.ImbalanceSince = state.imbalanceSince
	}

	pairs := state.model.Pairs(config, c.publishedReports())
	if len(pairs) == 0 {
		return
	}
	for _, pair := range pairs {
		if pair.Hot.ID != pair.Cold.ID && isFinite(pair.Gap()) {
			hits := state.model.PairHits(pair)
			view := snapshot.Pair{Hot: printable.Name(pair.Hot.ID), Cold: printable.Name(pair.Cold.ID), Gap: pair.Gap(), LowHits: hits.Low, HighHits: hits.High}
			if c.halted() == "" {
				view.RoundsLeft = state.model.RoundsLeft(config, pair)
			}
			balance.Pairs = append(balance.Pairs, view)
		}
	}
	situation := shedder.Situation{
		Now: now, Config: config, Widest: pairs[0], Spread: balance.Spread, Resting: c.resting(now, config), Halted: c.halted(),
	}
	if !isAvgShedder {
		situation.Other = strategy
	}
	verdict, explanation := state.model.Diagnose(situation)
	balance.State, balance.Explanation = verdict, printable.Text(explanation)
}
