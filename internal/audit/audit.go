// Package audit finds the settings and conditions that harm balance or put writes at
// risk, and says how to fix each.
package audit

import (
	"fmt"

	"pulsar-lb-exporter/internal/snapshot"
)

// Cluster judges a running cluster. So far it checks headroom only.
func Cluster(s *snapshot.Snapshot) []snapshot.Finding {
	findings := []snapshot.Finding{}
	if s.Storage == nil || s.Standalone {
		return findings
	}
	for _, p := range s.Storage.Policies {
		if p.Headroom == nil || p.Headroom.Losses > 0 {
			continue
		}
		id := NoSpareBookie
		if p.Headroom.Losses < 0 {
			id = NotEnoughBookies
		}
		findings = append(findings, snapshot.Finding{
			ID: id, Level: LevelOf(id), Fix: "Add a bookie.",
			Summary: fmt.Sprintf("Policy %s has a headroom of %d.", p.Name, p.Headroom.Losses),
		})
	}
	return findings
}
