package audit

import (
	"cmp"
	"fmt"
	"strings"

	"pulsar-lb-exporter/internal/load"
	"pulsar-lb-exporter/internal/printable"
	"pulsar-lb-exporter/internal/settings"
	"pulsar-lb-exporter/internal/snapshot"
)

// checkBrokers has the checks that only running brokers can fail.
func (a *audit) checkBrokers(brokers []snapshot.Broker) {
	a.checkFallback(brokers)
	a.checkRestartPending(brokers)
	a.checkAgreement(brokers)
	a.checkNICLimit(brokers)
}

func idsOf(brokers []snapshot.Broker, match func(*snapshot.Broker) bool) []string {
	var ids []string
	for i := range brokers {
		if match(&brokers[i]) {
			ids = append(ids, brokers[i].ID)
		}
	}
	return ids
}

func (a *audit) checkFallback(brokers []snapshot.Broker) {
	// The simple manager is the only one that Pulsar falls back to.
	fallen := idsOf(brokers, func(b *snapshot.Broker) bool {
		return b.Manager == load.Simple && cmp.Or(b.Settings, a.settings).LoadManager != settings.SimpleManager
	})
	if len(fallen) == 0 {
		return
	}
	f := snapshot.Finding{
		ID:      LoadManagerFallback,
		Summary: fmt.Sprintf("%s failed to start, and SimpleLoadManagerImpl runs in its place.", settings.SimpleName(a.settings.LoadManager)),
		Seen:    "the load reports of " + printable.List(fallen),
		Fix:     `Find "Error when trying to create load manager" in such a broker's log, mend the cause, and restart it.`,
	}
	if changes := a.choosingAvgShedder(); a.places() && a.settings.HasAvgShedder() && len(changes) > 0 {
		f.Fix, f.Note = a.paste(changes...), needsRestart
	}
	a.add(f)
}

func (a *audit) checkRestartPending(brokers []snapshot.Broker) {
	for i := range brokers {
		b := &brokers[i]
		if !b.Leader || b.StartedWith == nil {
			continue
		}
		for _, key := range []settings.Key{settings.SheddingStrategy, settings.PlacementStrategy} {
			if was := b.StartedWith.Value(key); was != a.settings.Value(key) {
				a.add(snapshot.Finding{
					ID:      RestartPending,
					Summary: fmt.Sprintf("A strategy was changed at run time, but the leader still runs %s: it is read only at start.", settings.SimpleName(was)),
					Fix:     fmt.Sprintf("Restart the brokers one by one, and the leader, %s, last.", b.ID),
				}, key)
			}
		}
	}
}

func (a *audit) checkAgreement(brokers []snapshot.Broker) {
	var seen []string
	var changes []change
	for _, key := range settings.Keys() {
		// Network cards differ by host, and a key that one release lacks is no disagreement.
		if key == settings.NICSpeed || !a.settings.Has(key) {
			continue
		}
		value, other := a.settings.Value(key), ""
		differing := idsOf(brokers, func(b *snapshot.Broker) bool {
			differs := b.Settings != nil && b.Settings != a.settings && b.Settings.Has(key) && b.Settings.Value(key) != value
			if differs && other == "" {
				other = fmt.Sprintf("%s is %s on %s", key, b.Settings.Value(key), b.ID)
			}
			return differs
		})
		if len(differing) > 1 {
			other += fmt.Sprintf(" and differs on %d more", len(differing)-1)
		}
		if len(differing) > 0 {
			seen, changes = append(seen, other), append(changes, change{key, value})
		}
	}
	if len(changes) > 0 {
		a.add(snapshot.Finding{
			ID: SettingsDiffer, Summary: "Brokers disagree with the leader, so behaviour depends on which one leads or owns a topic.",
			Seen: strings.Join(seen, "; "), Fix: a.paste(changes...), Note: "These are the leader's values. " + needsRestart,
		})
	}
}

func (a *audit) checkNICLimit(brokers []snapshot.Broker) {
	weights := a.settings.Shedder.Weights
	unlimited := idsOf(brokers, func(b *snapshot.Broker) bool { return b.NoBandwidthLimit })
	if len(unlimited) > 0 && (weights.BandwidthIn > 0 || weights.BandwidthOut > 0) {
		a.add(snapshot.Finding{
			ID: NICLimitUnknown, Summary: "Bandwidth has a weight but no limit, so a full network card never counts as load.",
			Seen: "no bandwidth limit on " + printable.List(unlimited), Fix: a.paste(change{settings.NICSpeed, "10"}),
			Note: "Write the real speed in Gbit/s in place of 10. " + needsRestart,
		})
	}
}
