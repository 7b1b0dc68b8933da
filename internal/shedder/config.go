// Package shedder is Pulsar's AvgShedder: scores, pairs, hit counts and what would move.
package shedder

import "time"

// Weights scale each resource's percentage. The bandwidth spellings are already resolved.
type Weights struct {
	CPU          float64
	DirectMemory float64
	BandwidthIn  float64
	BandwidthOut float64
}

// Config is the part of the leader's settings that AvgShedder reads.
type Config struct {
	Weights Weights

	LowThreshold  int
	HighThreshold int
	LowHits       int
	HighHits      int

	// UnloadShare is maxUnloadPercentage, which despite its name runs from 0 to 1.
	UnloadShare float64
	MinMessages float64
	MinBytes    float64

	Interval    time.Duration
	GracePeriod time.Duration
}

// State says why the widest gap is, or is not, going to close.
type State string

// The states of the widest pair.
const (
	Balanced          State = "balanced"
	Counting          State = "counting"
	LeaderViewStale   State = "leader_view_stale"
	SheddingDisabled  State = "shedding_disabled"
	OtherShedder      State = "other_shedder"
	BelowTrafficFloor State = "below_traffic_floor"
	HotHasLessTraffic State = "hot_has_less_traffic"
	BundlesTooLarge   State = "bundles_too_large"
	GracePeriod       State = "grace_period"
	Overdue           State = "overdue"
)

// States lists every State.
func States() []State {
	return []State{
		Balanced, Counting, LeaderViewStale, SheddingDisabled, OtherShedder,
		BelowTrafficFloor, HotHasLessTraffic, BundlesTooLarge, GracePeriod, Overdue,
	}
}

// Stuck reports whether the gap will stay until somebody acts.
func (s State) Stuck() bool { return s != Balanced && s != Counting && s != LeaderViewStale }
