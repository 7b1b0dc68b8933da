package collector

import (
	"maps"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"pulsar-lb-exporter/internal/shedder"
	"pulsar-lb-exporter/internal/snapshot"
)

const (
	metricPrefix = "pulsarlb_"
	clusterLabel = "pulsar_cluster"

	gauge   = prometheus.GaugeValue
	counter = prometheus.CounterValue
)

// metric declares one family and how to read its series from a snapshot.
type metric struct {
	name   string
	kind   prometheus.ValueType
	labels []string
	help   string
	read   reader
}

// metricTable is the one list of what the exporter exports. The names are permanent.
func metricTable() []metric {
	return append(append(balanceMetrics(), storageMetrics()...), sightMetrics()...)
}

func balanceMetrics() []metric {
	return []metric{
		{"broker_score", gauge, []string{"broker"},
			"AvgShedder's score for the broker's freshest load report, in Pulsar's own points.",
			perBroker(func(b *snapshot.Broker, out emit) { out.known(b.Score, b.ID) })},
		{"broker_published_score", gauge, []string{"broker"},
			"The score as the leader is believed to see it: from the report that the broker last published.",
			perBroker(func(b *snapshot.Broker, out emit) { out.known(b.PublishedScore, b.ID) })},
		{"broker_resource_score", gauge, []string{"broker", "resource"},
			"Weighted points of one resource: cpu, direct_memory, bandwidth_in or bandwidth_out. The highest is the score. Absent where the broker knows no limit.",
			perBroker(func(b *snapshot.Broker, out emit) {
				for _, resource := range []shedder.Resource{shedder.BandwidthIn, shedder.BandwidthOut, shedder.CPU, shedder.DirectMemory} {
					if points, limited := b.Resources[resource]; limited {
						out(points, b.ID, string(resource))
					}
				}
			})},
		{"score_spread", gauge, nil,
			"Highest minus lowest score of the reporting brokers.",
			ofBalance(func(b *snapshot.Balance, out emit) { out.known(b.Spread) })},
		{"broker_hits", gauge, []string{"broker", "threshold"},
			"Estimate of AvgShedder's low and high hit counts, after the round's resets. It advances once per shedding interval, and can be a round off because the leader's phase is hidden.",
			perBroker(func(b *snapshot.Broker, out emit) {
				if b.Hits != nil {
					out(float64(b.Hits.Low), b.ID, "low")
					out(float64(b.Hits.High), b.ID, "high")
				}
			})},
		{"shedder_threshold", gauge, []string{"threshold"},
			"The low and high score gaps that count as a hit.",
			ofModel(func(s *snapshot.Shedder, out emit) {
				out(float64(s.LowThreshold), "low")
				out(float64(s.HighThreshold), "high")
			})},
		{"shedder_hits_required", gauge, []string{"threshold"},
			"The low and high hit counts at which a pair fires.",
			ofModel(func(s *snapshot.Shedder, out emit) {
				out(float64(s.LowHits), "low")
				out(float64(s.HighHits), "high")
			})},
		{"shedder_active", gauge, nil,
			"1 when AvgShedder really runs. At 0, hit counts and triggers show what it would do.",
			ofBalance(func(b *snapshot.Balance, out emit) {
				if b.Shedder != nil {
					out.flag(b.Shedder.Active)
				}
			})},
		{"shedder_triggers_total", counter, []string{"outcome"},
			"Estimate of the pairs that fired, by outcome: move_expected or nothing_to_move.",
			ofModel(func(s *snapshot.Shedder, out emit) {
				out(float64(s.MovesExpected), "move_expected")
				out(float64(s.NothingToMove), "nothing_to_move")
			})},
		{"balance_state", gauge, []string{"state"},
			"1 for the state of the widest pair: balanced, counting, leader_view_stale, or why it is stuck: shedding_disabled, other_shedder, below_traffic_floor, hot_has_less_traffic, bundles_too_large, grace_period, overdue.",
			ofBalance(func(b *snapshot.Balance, out emit) {
				if b.State == "" {
					return
				}
				for _, state := range shedder.States() {
					out.flag(state == b.State, string(state))
				}
			})},
		{"imbalance_start_timestamp_seconds", gauge, nil,
			"Since when this exporter has seen the spread at or over the low threshold. Absent while it is below.",
			ofBalance(func(b *snapshot.Balance, out emit) { out.time(b.ImbalanceSince) })},
		{"bundle_moves_total", counter, nil,
			"Changes of a bundle's owner seen between polls.",
			ofMoves(func(m *snapshot.Moves) uint64 { return m.Total })},
		{"bundle_returns_total", counter, nil,
			"Moves that took a bundle back to a broker which it had left in the last two hours, where no restart explains it.",
			ofMoves(func(m *snapshot.Moves) uint64 { return m.Returns })},
		{"brokers", gauge, []string{"state"},
			"Registered brokers that are reporting or silent.",
			ofBalance(func(b *snapshot.Balance, out emit) {
				out(float64(b.Reporting()), "reporting")
				out(float64(len(b.Brokers)-b.Reporting()), "silent")
			})},
		{"leader_elected", gauge, nil,
			"1 when the brokers name a leader, 0 when they say that there is none.",
			ofBalance(func(b *snapshot.Balance, out emit) {
				if b.LeaderKnown {
					out.flag(b.Leader != "")
				}
			})},
		{"broker_up", gauge, []string{"broker"},
			"1 when the registered broker itself answered the last poll.",
			perBroker(func(b *snapshot.Broker, out emit) { out.flag(b.Up, b.ID) })},
		{"broker_leader", gauge, []string{"broker"},
			"1 for the leader, which runs the shedder.",
			ofBalance(func(b *snapshot.Balance, out emit) {
				for i := 0; b.LeaderKnown && i < len(b.Brokers); i++ {
					out.flag(b.Brokers[i].Leader, b.Brokers[i].ID)
				}
			})},
		{"broker_info", gauge, []string{"broker", "version", "load_manager"},
			"Always 1. The broker's release, and the load manager that it really runs: modular, simple, extensible or noop.",
			perBroker(func(b *snapshot.Broker, out emit) {
				if b.Up {
					out(1, b.ID, b.Version, string(b.Manager))
				}
			})},
		{"broker_in_messages_per_second", gauge, []string{"broker"},
			"Messages that the broker receives, from its load report.",
			ofTraffic(func(t *snapshot.Traffic) float64 { return t.MessagesIn })},
		{"broker_out_messages_per_second", gauge, []string{"broker"},
			"Messages that the broker delivers, from its load report.",
			ofTraffic(func(t *snapshot.Traffic) float64 { return t.MessagesOut })},
		{"broker_in_bytes_per_second", gauge, []string{"broker"},
			"Message bytes that the broker receives, from its load report.",
			ofTraffic(func(t *snapshot.Traffic) float64 { return t.BytesIn })},
		{"broker_out_bytes_per_second", gauge, []string{"broker"},
			"Message bytes that the broker delivers, from its load report.",
			ofTraffic(func(t *snapshot.Traffic) float64 { return t.BytesOut })},
		{"broker_bundles", gauge, []string{"broker"},
			"Bundles that the broker lists as its own.",
			ofTraffic(func(t *snapshot.Traffic) float64 { return float64(t.Bundles) })},
		{"broker_last_publish_timestamp_seconds", gauge, []string{"broker"},
			"When the broker last published its load to the leader, by its own clock. Up to 15 minutes ago is normal.",
			perBroker(func(b *snapshot.Broker, out emit) { out.time(b.LastPublish, b.ID) })},
	}
}

func storageMetrics() []metric {
	return []metric{
		{"bookies", gauge, []string{"state"},
			"Bookies by state: writable, read_only, down or unknown.",
			ofStorage(func(s *snapshot.Storage, out emit) {
				if s.Counts == nil {
					return
				}
				out(float64(s.Counts.Writable), string(snapshot.Writable))
				out(float64(s.Counts.ReadOnly), string(snapshot.ReadOnly))
				out(float64(s.Counts.Unknown), string(snapshot.Unknown))
				if s.Counts.Down != nil {
					out(float64(*s.Counts.Down), string(snapshot.Down))
				}
			})},
		{"bookie_state", gauge, []string{"bookie", "state"},
			"1 for the bookie's state: writable, read_only, down or unknown.",
			perBookie(func(b *snapshot.Bookie, out emit) {
				for _, state := range []snapshot.BookieState{snapshot.Writable, snapshot.ReadOnly, snapshot.Down, snapshot.Unknown} {
					out.flag(state == b.State, b.ID, string(state))
				}
			})},
		{"ensemble_size", gauge, []string{"policy"},
			"Bookies that a new ledger needs. The policy is default, or a namespace override such as 4/3/2 or 4/3/2@group.",
			perPolicy(func(p *snapshot.Policy, out emit) { out(float64(p.Ensemble), p.Name) })},
		{"write_quorum", gauge, []string{"policy"},
			"Copies that are written of each entry.",
			perPolicy(func(p *snapshot.Policy, out emit) { out(float64(p.Write), p.Name) })},
		{"ack_quorum", gauge, []string{"policy"},
			"Copies that must be stored before a write is acknowledged.",
			perPolicy(func(p *snapshot.Policy, out emit) { out(float64(p.Ack), p.Name) })},
		{"policy_info", gauge, []string{"policy", "namespaces", "limit"},
			"Always 1. The first few namespaces with this policy, and the rack rule or group, if any, that limits its headroom.",
			perPolicy(func(p *snapshot.Policy, out emit) {
				limit := ""
				if p.Headroom != nil {
					limit = p.Headroom.Limit
				}
				out(1, p.Name, p.NamespaceList(), limit)
			})},
		{"bookie_headroom", gauge, []string{"policy"},
			"How many more bookies, chosen in the worst way, can be lost while new ledgers can be made. At 0 the next loss stops writes. Below 0 they fail now, and it is minus the fewest bookies to add.",
			perPolicy(func(p *snapshot.Policy, out emit) {
				if p.Headroom != nil {
					out(float64(p.Headroom.Losses), p.Name)
				}
			})},
		{"bookie_headroom_certain", gauge, []string{"policy"},
			"0 when headroom is only the best case, because of unknown bookies, an unread rack map or BookKeeper's random search.",
			perPolicy(func(p *snapshot.Policy, out emit) {
				if p.Headroom != nil {
					out.flag(p.Headroom.Certain, p.Name)
				}
			})},
		{"rack_writable_bookies", gauge, []string{"rack"},
			"Writable bookies in the rack. Absent where no bookie has a rack.",
			perRack(func(r *snapshot.Rack, out emit) { out(float64(r.Writable), r.Name) })},
		{"rack_loss_stops_writes", gauge, []string{"rack"},
			"1 when some policy could make no new ledger without the rack.",
			perRack(func(r *snapshot.Rack, out emit) {
				if r.LossStopsWrites != nil {
					out.flag(*r.LossStopsWrites, r.Name)
				}
			})},
		{"bookie_disk_used_ratio", gauge, []string{"bookie"},
			"Used share of the bookie's fullest ledger disk, read about once a minute. Where the bookie has no metrics page, of all its ledger disks together.",
			perBookie(func(b *snapshot.Bookie, out emit) { out.known(b.DiskUsed, b.ID) })},
		{"bookie_disk_threshold_ratio", gauge, nil,
			"The used share at which a bookie turns read-only, as given by --bookie.disk-threshold.",
			ofStorage(func(s *snapshot.Storage, out emit) { out(s.DiskThreshold) })},
		{"ledgers_under_replicated", gauge, nil,
			"1 when some ledger lacks a copy. Read every few minutes; needs the bookies' admin API.",
			ofRecovery(func(r *snapshot.Recovery) bool { return r.UnderReplicated })},
		{"autorecovery_enabled", gauge, nil,
			"1 when the cluster-wide switch for auto-recovery is on. Read every few minutes; needs the bookies' admin API.",
			ofRecovery(func(r *snapshot.Recovery) bool { return r.Enabled })},
		{"auditor_elected", gauge, nil,
			"1 when an auditor runs to find lost copies. Read every few minutes; needs the bookies' admin API.",
			ofRecovery(func(r *snapshot.Recovery) bool { return r.AuditorElected })},
	}
}

func sightMetrics() []metric {
	return []metric{
		{"finding", gauge, []string{"id", "level"},
			"1 while a finding holds and is not muted.",
			func(s *snapshot.Snapshot, out emit) {
				seen := map[string]bool{}
				for _, f := range s.Findings {
					if !seen[f.ID] {
						seen[f.ID] = true
						out(1, f.ID, string(f.Level))
					}
				}
			}},
		{"source_up", gauge, []string{"source"},
			"1 when the last poll could read the source: brokers, settings, bookies or policies. Polls run on a timer, not on a scrape.",
			perSource(func(s *snapshot.Source, out emit) { out.flag(s.Up, s.Name) })},
		{"source_last_success_timestamp_seconds", gauge, []string{"source"},
			"When the source was last read. Absent until it has been.",
			perSource(func(s *snapshot.Source, out emit) { out.time(s.LastSuccess, s.Name) })},
		{"source_errors_total", counter, []string{"source", "reason"},
			"Failed reads of the source, or of one of its hosts, by reason.",
			perSource(func(s *snapshot.Source, out emit) {
				for _, reason := range slices.Sorted(maps.Keys(s.Errors)) {
					out(float64(s.Errors[reason]), s.Name, reason)
				}
			})},
		{"probe_success", gauge, nil,
			"1 when the last write probe published a message and read it back. Only with --probe.topic.",
			ofProbe(func(p *snapshot.Probe, out emit) { out.flag(p.Success) })},
		{"probe_duration_seconds", gauge, nil,
			"How long the last write probe took, from publishing to reading back. Absent when it failed.",
			ofProbe(func(p *snapshot.Probe, out emit) {
				if p.Success {
					out(p.Seconds)
				}
			})},
		{"probe_failures_total", counter, []string{"reason"},
			"Failed write probes, by reason.",
			ofProbe(func(p *snapshot.Probe, out emit) {
				for _, reason := range slices.Sorted(maps.Keys(p.Failures)) {
					out(float64(p.Failures[reason]), reason)
				}
			})},
	}
}

// emit hands over one series. Its methods leave out what is unknown.
type emit func(value float64, labels ...string)

func (out emit) known(value *float64, labels ...string) {
	if value != nil {
		out(*value, labels...)
	}
}

func (out emit) flag(set bool, labels ...string) {
	if set {
		out(1, labels...)
	} else {
		out(0, labels...)
	}
}

func (out emit) time(t time.Time, labels ...string) {
	if !t.IsZero() {
		out(float64(t.UnixMilli())/1000, labels...)
	}
}
