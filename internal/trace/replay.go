package trace

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-faster/jx"

	"pulsar-lb-exporter/internal/load"
	"pulsar-lb-exporter/internal/printable"
	"pulsar-lb-exporter/internal/settings"
	"pulsar-lb-exporter/internal/shedder"
)

// tunable are the settings that change what a replay does.
func tunable() []settings.Key {
	return []settings.Key{
		settings.LowThreshold, settings.HighThreshold, settings.LowHits, settings.HighHits,
		settings.MaxUnload, settings.MinMessages, settings.MinBytes, settings.GracePeriod,
		settings.CPUWeight, settings.DirectMemoryWeight, settings.InWeight, settings.OutWeight, settings.OldInWeight, settings.OldOutWeight,
	}
}

// Replay is AvgShedder, run over a trace.
type Replay struct {
	overrides map[string]string
	// config is that of recorded, with the overrides.
	recorded *settings.Settings
	config   shedder.Config

	rounds int
	leader string
	model  shedder.Model
	shed   map[string]time.Time
}

// NewReplay takes KEY=VALUE pairs that win over the trace's own settings.
func NewReplay(assignments []string) (*Replay, error) {
	r := &Replay{overrides: map[string]string{}}
	for _, assignment := range assignments {
		key, value, found := strings.Cut(assignment, "=")
		if key = strings.TrimSpace(key); !found || !slices.Contains(tunable(), settings.Key(key)) {
			return nil, fmt.Errorf("cannot set %.100q; write KEY=VALUE with one of these keys: %s", assignment, strings.Trim(fmt.Sprint(tunable()), "[]"))
		}
		r.overrides[key] = value
	}
	_, err := settings.Default().With(r.overrides)
	return r, err
}

// Outcome is what one round did.
type Outcome struct {
	Number   int
	Time     time.Time
	Config   shedder.Config
	Pairs    []shedder.Pair
	Hits     map[string]shedder.Hits
	Triggers []shedder.Trigger
}

// Play runs the next round. The trace's loads do not answer to its moves, but moved bundles rest.
func (r *Replay) Play(round Round) Outcome {
	if round.Settings != r.recorded {
		changed, _ := round.Settings.With(r.overrides) // NewReplay has checked them.
		r.recorded, r.config = round.Settings, changed.Shedder
	}
	if r.shed == nil || round.Leader != "" && r.leader != "" && round.Leader != r.leader {
		r.model, r.shed = shedder.Model{}, map[string]time.Time{}
	}
	if round.Leader != "" {
		r.leader = round.Leader
	}
	r.rounds++
	maps.DeleteFunc(r.shed, func(_ string, at time.Time) bool { return !r.config.Rests(at, round.Time) })
	triggers := r.model.Round(round.Time, r.config, round.Brokers, func(bundle string) bool { _, rests := r.shed[bundle]; return rests })
	for _, trigger := range triggers {
		for _, bundle := range trigger.Bundles {
			r.shed[bundle] = round.Time
		}
	}
	return Outcome{
		Number: r.rounds, Time: round.Time, Config: r.config,
		Pairs: r.model.Pairs(r.config, round.Brokers), Hits: r.model.AllHits(), Triggers: triggers,
	}
}

// JSONLine is the round's machine form. A score that is not finite is a string, as Pulsar writes it.
func (o Outcome) JSONLine() []byte {
	scores := map[string]float64{}
	for _, pair := range o.Pairs {
		scores[pair.Hot.ID], scores[pair.Cold.ID] = pair.Hot.Score, pair.Cold.Score
	}
	var e jx.Encoder
	hits := func(name string, count func(shedder.Hits) int) {
		e.FieldStart(name)
		e.Obj(func(e *jx.Encoder) {
			for _, id := range slices.Sorted(maps.Keys(o.Hits)) {
				if n := count(o.Hits[id]); n > 0 {
					e.Field(printable.Name(id), func(e *jx.Encoder) { e.Int(n) })
				}
			}
		})
	}
	e.Obj(func(e *jx.Encoder) {
		e.Field("round", func(e *jx.Encoder) { e.Int(o.Number) })
		e.FieldStart("scores")
		e.Obj(func(e *jx.Encoder) {
			for _, id := range slices.Sorted(maps.Keys(scores)) {
				load.EncodeNumber(e, printable.Name(id), scores[id])
			}
		})
		hits("low_hits", func(h shedder.Hits) int { return h.Low })
		hits("high_hits", func(h shedder.Hits) int { return h.High })
		e.Field("unloads", o.encodeUnloads)
	})
	return append(e.Bytes(), '\n')
}

func (o Outcome) encodeUnloads(e *jx.Encoder) {
	e.Obj(func(e *jx.Encoder) {
		for _, trigger := range o.Triggers {
			if len(trigger.Bundles) == 0 {
				continue
			}
			e.FieldStart(printable.Name(trigger.Hot.ID))
			e.Arr(func(e *jx.Encoder) {
				for _, bundle := range slices.Sorted(slices.Values(trigger.Bundles)) {
					e.Str(printable.Text(bundle))
				}
			})
		}
	})
}
