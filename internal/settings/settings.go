// Package settings holds the Pulsar settings that decide balance and placement, typed.
package settings

import (
	"pulsar-lb-exporter/internal/ensemble"
	"pulsar-lb-exporter/internal/shedder"
)

// Settings are one broker's. They are not changed once made.
type Settings struct {
	Cluster    string
	Standalone bool

	// LoadManager, SheddingStrategy and PlacementStrategy are class names.
	LoadManager       string
	SheddingStrategy  string
	PlacementStrategy string
	BalancerEnabled   bool
	SheddingEnabled   bool

	Shedder   shedder.Config
	Quorum    ensemble.Quorum
	Placement ensemble.Rules
}
