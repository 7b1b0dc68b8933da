package audit

import (
	"fmt"
	"slices"
	"strings"

	"pulsar-lb-exporter/internal/snapshot"
)

// The ids of the findings. They are permanent.
const (
	QuorumInvalid         = "quorum-invalid"
	NotEnoughBookies      = "not-enough-bookies"
	ValueMisread          = "value-misread"
	NoSpareBookie         = "no-spare-bookie"
	SingleCopy            = "single-copy"
	HeadroomUncertain     = "headroom-uncertain"
	LoadManagerFallback   = "load-manager-fallback"
	PlacementKeyClash     = "placement-key-clash"
	StrategyMismatch      = "strategy-mismatch"
	AvgShedderUnavailable = "avgshedder-unavailable"
	RestartPending        = "restart-pending"
	SheddingDisabled      = "shedding-disabled"
	SettingsDiffer        = "settings-differ"
	MaxUnloadPercentage   = "max-unload-percentage"
	ShedderThresholds     = "shedder-thresholds"
	EvenDistribution      = "even-distribution"
	DirectMemoryWeight    = "direct-memory-weight"
	BandwidthSpelling     = "bandwidth-weight-spelling"
	ShedderNotAvg         = "shedder-not-avg"
	MemoryWeight          = "memory-weight"
	WeightRange           = "weight-range"
	NICLimitUnknown       = "nic-limit-unknown"
)

// IDs lists every finding's id, worst first.
func IDs() []string {
	return []string{
		QuorumInvalid, NotEnoughBookies,
		ValueMisread, NoSpareBookie, SingleCopy, HeadroomUncertain,
		LoadManagerFallback, PlacementKeyClash, StrategyMismatch, AvgShedderUnavailable, RestartPending,
		SheddingDisabled, SettingsDiffer, MaxUnloadPercentage, ShedderThresholds, EvenDistribution,
		DirectMemoryWeight, BandwidthSpelling,
		ShedderNotAvg, MemoryWeight, WeightRange, NICLimitUnknown,
	}
}

// LevelOf is the level of every finding with this id.
func LevelOf(id string) snapshot.Level {
	switch id {
	case QuorumInvalid, NotEnoughBookies:
		return snapshot.Critical
	case ShedderNotAvg, MemoryWeight, WeightRange, NICLimitUnknown:
		return snapshot.Info
	default:
		return snapshot.Warning
	}
}

// CheckIDs refuses an id that no finding has, since muting it would silently do nothing.
func CheckIDs(ids []string) error {
	known := slices.Sorted(slices.Values(IDs()))
	for _, id := range ids {
		if !slices.Contains(known, id) {
			return fmt.Errorf("no finding has the id %.60q; the ids are %s", id, strings.Join(known, ", "))
		}
	}
	return nil
}

// Mute returns the findings that have none of the ids. The result is never nil.
func Mute(findings []snapshot.Finding, ids []string) []snapshot.Finding {
	kept := make([]snapshot.Finding, 0, len(findings))
	for _, f := range findings {
		if !slices.Contains(ids, f.ID) {
			kept = append(kept, f)
		}
	}
	return kept
}
