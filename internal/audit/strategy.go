package audit

import (
	"cmp"
	"fmt"
	"strings"

	"pulsar-lb-exporter/internal/settings"
	"pulsar-lb-exporter/internal/snapshot"
)

// A broker publishes its load only after a change of 10 points, so a smaller gap may be mere lag.
const smallestSteadyGap = 10

func (a *audit) checkBalance() {
	if a.settings.Standalone {
		return
	}
	a.checkSheddingIsOn()
	a.checkWeights()
	// The extensible manager has no AvgShedder, and places bundles by rules of its own.
	if a.settings.Extensible() {
		return
	}
	a.checkEvenDistribution()
	if !a.settings.HasAvgShedder() {
		a.reportUnavailable()
		return
	}
	a.checkShedderChoice()
	a.checkStrategiesAgree()
	a.checkKeyClash()
	a.checkUnloadShare()
	a.checkThresholds()
}

func (a *audit) sheds() bool  { return a.settings.SheddingStrategy == settings.AvgShedder }
func (a *audit) places() bool { return a.settings.PlacementStrategy == settings.AvgShedder }

func (a *audit) lacksThirdKey() bool {
	return a.release != nil && a.release.HasKeyClash() && a.settings.Value(settings.OldPlacementStrategy) != settings.AvgShedder
}

// choosingAvgShedder is what is left to set so that AvgShedder runs, and draws no new finding.
func (a *audit) choosingAvgShedder() []change {
	var changes []change
	if a.settings.LoadManager == settings.SimpleManager {
		changes = append(changes, change{settings.LoadManagerClass, settings.ModularManager})
	}
	if !a.sheds() {
		changes = append(changes, change{settings.SheddingStrategy, settings.AvgShedder})
	}
	if !a.places() {
		changes = append(changes, change{settings.PlacementStrategy, settings.AvgShedder})
	}
	if a.lacksThirdKey() {
		changes = append(changes, change{settings.OldPlacementStrategy, settings.AvgShedder})
	}
	if !a.sheds() && a.settings.Shedder.UnloadShare != 0.5 {
		changes = append(changes, change{settings.MaxUnload, "0.5"})
	}
	return changes
}

func (a *audit) reportUnavailable() {
	f := snapshot.Finding{
		ID: AvgShedderUnavailable, Summary: "This release has no AvgShedder.", Seen: "no loadBalancerAvgShedder* setting",
		Fix: "Upgrade to 3.0.8, 3.3.3, 4.0 or later.",
	}
	if a.release != nil {
		f.Seen = "Pulsar " + a.release.String()
	}
	if a.sheds() || a.places() {
		f.Summary = "The settings name AvgShedder, which this release does not have."
	}
	a.add(f, settings.SheddingStrategy)
}

func (a *audit) checkShedderChoice() {
	key, class := settings.SheddingStrategy, a.settings.SheddingStrategy
	if a.settings.LoadManager == settings.SimpleManager {
		key, class = settings.LoadManagerClass, settings.SimpleManager
	} else if a.sheds() {
		return
	}
	a.add(snapshot.Finding{
		ID:      ShedderNotAvg,
		Summary: fmt.Sprintf("%s is chosen to shed load; AvgShedder also fills an empty broker, and moves fewer bundles.", settings.SimpleName(class)),
		Fix:     a.paste(a.choosingAvgShedder()...), Note: needsRestart,
	}, key)
}

func (a *audit) checkStrategiesAgree() {
	if a.sheds() == a.places() {
		return
	}
	f := snapshot.Finding{ID: StrategyMismatch, Fix: a.paste(a.choosingAvgShedder()...), Note: needsRestart}
	switch {
	case a.sheds():
		f.Summary = "AvgShedder sheds load but does not place it, so bundles do not go to the cold broker that it chose."
	case a.release != nil && a.release.PairsStrategies():
		f.Summary = "AvgShedder is set to place bundles but not to shed, so brokers place with LeastLongTermMessageRate instead."
	default:
		f.Summary = "AvgShedder is set to place bundles but not to shed, so brokers fall back to the simple load manager."
	}
	a.add(f, settings.SheddingStrategy, settings.PlacementStrategy)
}

func (a *audit) checkKeyClash() {
	if !a.lacksThirdKey() || !a.sheds() && !a.places() {
		return
	}
	f := snapshot.Finding{
		ID:      PlacementKeyClash,
		Summary: fmt.Sprintf("Pulsar %s needs AvgShedder under a third key, or brokers fall back to the simple load manager.", a.release),
		Fix:     a.paste(change{settings.OldPlacementStrategy, settings.AvgShedder}), Note: needsRestart,
	}
	if a.file != nil {
		f.Line = cmp.Or(a.file.Line(settings.OldPlacementStrategy), a.file.Line(settings.PlacementStrategy), a.file.Line(settings.SheddingStrategy))
	}
	a.add(f, settings.OldPlacementStrategy)
}

func (a *audit) checkUnloadShare() {
	share := a.settings.Shedder.UnloadShare
	if !a.sheds() || share == 0.5 {
		return
	}
	effect := "a move closes only a part of the gap"
	if share > 0.5 {
		effect = "a move overshoots, and the cold broker becomes the hot one"
	}
	a.add(snapshot.Finding{
		ID: MaxUnloadPercentage, Summary: "AvgShedder should move half of a pair's difference in traffic; as it is, " + effect + ".",
		Fix: a.paste(change{settings.MaxUnload, "0.5"}),
	}, settings.MaxUnload)
}

func (a *audit) checkEvenDistribution() {
	if a.settings.Has(settings.EvenDistribution) && a.settings.On(settings.EvenDistribution) {
		a.add(snapshot.Finding{
			ID: EvenDistribution, Summary: "Bundles are placed by count before load, which can undo what shedding does.",
			Fix: a.paste(change{settings.EvenDistribution, "false"}),
		}, settings.EvenDistribution)
	}
}

func (a *audit) checkThresholds() {
	config := a.settings.Shedder
	var faults []string
	var changes []change
	var keys []settings.Key
	note := func(fault string, fixes ...change) {
		faults, changes = append(faults, fault), append(changes, fixes...)
		for _, fix := range fixes {
			keys = append(keys, fix.key)
		}
	}
	low, high := change{settings.LowThreshold, "15"}, change{settings.HighThreshold, "40"}
	switch {
	case config.LowThreshold >= config.HighThreshold:
		note("the low threshold is not below the high one", low, high)
	case config.LowThreshold < smallestSteadyGap && config.HighThreshold <= 15:
		note("both thresholds are so small that bundles will churn", low, high)
	case config.LowThreshold < smallestSteadyGap:
		note("the low threshold is so small that bundles will churn", low)
	}
	if config.LowHits < 1 {
		note("a low hit count below 1 fires on every spike", change{settings.LowHits, "8"})
	}
	if config.HighHits < 1 {
		note("a high hit count below 1 fires on every spike", change{settings.HighHits, "2"})
	}
	if len(faults) > 0 {
		a.add(snapshot.Finding{
			ID: ShedderThresholds, Summary: "AvgShedder's thresholds defeat it: " + strings.Join(faults, "; ") + ".", Fix: a.paste(changes...),
		}, keys...)
	}
}

func (a *audit) checkSheddingIsOn() {
	if !a.settings.BalancerEnabled {
		a.add(snapshot.Finding{
			ID: SheddingDisabled, Summary: "The load balancer is off, so no gap is ever closed.",
			Fix: a.paste(change{settings.BalancerEnabled, "true"}), Note: needsRestart,
		}, settings.BalancerEnabled)
	}
	if !a.settings.SheddingEnabled {
		a.add(snapshot.Finding{
			ID: SheddingDisabled, Summary: "Load shedding is off, so no gap is ever closed.",
			Fix: a.paste(change{settings.SheddingEnabled, "true"}), Note: a.overrideNote(settings.SheddingEnabled),
		}, settings.SheddingEnabled)
	}
	if w := a.settings.Shedder.Weights; w.CPU == 0 && w.DirectMemory == 0 && w.BandwidthIn == 0 && w.BandwidthOut == 0 {
		a.add(snapshot.Finding{
			ID: SheddingDisabled, Summary: "Every weight is 0, so all brokers score 0 and no gap is ever seen.",
			Fix: a.paste(change{settings.CPUWeight, "1.0"}),
		}, settings.CPUWeight, settings.DirectMemoryWeight, a.bandwidthKey(inbound), a.bandwidthKey(outbound))
	}
}

// overrideNote is for a switch that people turn at run time, where the file then has no say.
func (a *audit) overrideNote(key settings.Key) string {
	if a.file != nil {
		return ""
	}
	return "If it was set at run time: pulsar-admin brokers delete-dynamic-config --config " + string(key)
}
