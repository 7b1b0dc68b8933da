package audit

import (
	"fmt"

	"pulsar-lb-exporter/internal/settings"
	"pulsar-lb-exporter/internal/snapshot"
)

// spellings are the two keys of one bandwidth weight.
type spellings struct{ right, old settings.Key }

var (
	inbound  = spellings{settings.InWeight, settings.OldInWeight}
	outbound = spellings{settings.OutWeight, settings.OldOutWeight}
)

func (a *audit) bandwidthKey(keys spellings) settings.Key {
	return a.settings.BandwidthKey(keys.right, keys.old)
}

func (a *audit) checkWeights() {
	if a.settings.Number(settings.DirectMemoryWeight) != 0 {
		a.add(snapshot.Finding{
			ID: DirectMemoryWeight, Summary: "Direct memory counts as load, though it does not follow traffic and moving bundles does not free it.",
			Fix: a.paste(change{settings.DirectMemoryWeight, "0"}),
		}, settings.DirectMemoryWeight)
	}
	if a.settings.Number(settings.MemoryWeight) != 0 {
		a.add(snapshot.Finding{
			ID: MemoryWeight, Summary: "Heap memory has a weight. AvgShedder ignores it, but older strategies take garbage collection for load.",
			Fix: a.paste(change{settings.MemoryWeight, "0"}),
		}, settings.MemoryWeight)
	}
	a.checkSpelling(inbound)
	a.checkSpelling(outbound)
	a.checkRange("1.0", settings.CPUWeight, a.bandwidthKey(inbound), a.bandwidthKey(outbound))
	a.checkRange("0", settings.DirectMemoryWeight, settings.MemoryWeight)
}

func (a *audit) checkRange(usual string, keys ...settings.Key) {
	for _, key := range keys {
		if weight := a.settings.Number(key); !(weight >= 0 && weight <= 1) {
			a.add(snapshot.Finding{
				ID: WeightRange, Summary: "A weight is outside 0 to 1, so scores and thresholds are no longer percentages.",
				Fix: a.paste(change{key, usual}),
			}, key)
		}
	}
}

func (a *audit) checkSpelling(keys spellings) {
	right, old := a.settings.Value(keys.right), a.settings.Value(keys.old)
	written, isWritten := a.loaded.Written[keys.right]
	f := snapshot.Finding{ID: BandwidthSpelling}
	switch {
	case !a.settings.Has(keys.right) && isWritten && written != old:
		f.Summary = fmt.Sprintf("This release ignores %s; it reads only the spelling without the d.", keys.right)
		f.Seen, f.Fix = string(keys.right)+"="+written, a.paste(change{keys.old, written})
	case !a.settings.Has(keys.right), old == "1.0", right == old:
		return
	case right != "1.0":
		f.Summary = fmt.Sprintf("%s has no effect, because the right spelling overrides it.", keys.old)
		f.Fix = a.paste(change{keys.old, "1.0"})
	case isWritten:
		f.Summary = fmt.Sprintf("%s has no effect: at 1.0 the old spelling overrides it.", keys.right)
		f.Fix, f.Note = a.paste(change{keys.right, old}, change{keys.old, "1.0"}), "This keeps the weight that is in force."
	default:
		return
	}
	a.add(f, keys.right, keys.old)
}
