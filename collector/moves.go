package collector

import (
	"maps"
	"slices"
	"strings"
	"time"

	"pulsar-lb-exporter/internal/load"
)

const (
	// Each broker refreshes its bundles on its own clock, so a bundle that moves is listed by
	// both brokers, or by neither, for a while. The two halves count as one move within this time.
	halfMoveWindow = 15 * time.Minute
	returnWindow   = 2 * time.Hour
	// formerOwners is how many steps back a return is looked for.
	formerOwners = 3
)

// life is one run of a broker's process.
type life struct {
	id    string
	ended bool
}

type halfMove struct {
	broker *life
	gained bool
	at     time.Time
}

type departure struct {
	from *life
	at   time.Time
}

// moveTracker counts changes of owner. It keeps only the bundles that lately changed hands.
type moveTracker struct {
	total, returns uint64
	halves         map[string]halfMove
	departures     map[string][]departure
	// shedders are the brokers that bundles have left since the shedder's model last asked.
	shedders map[string]bool
}

// compare notes what a broker gained and lost between two reports. It also makes the new
// report share the old one's names, which halves the memory of a large cluster.
func (t *moveTracker) compare(now time.Time, broker *life, before, after *load.Report) {
	var was []load.Bundle
	if before != nil {
		was = before.Bundles
	}
	for is := after.Bundles; len(was) > 0 || len(is) > 0; {
		order := len(is) - len(was)
		if len(was) > 0 && len(is) > 0 {
			order = strings.Compare(was[0].Name, is[0].Name)
		}
		switch {
		case order < 0:
			t.note(was[0].Name, halfMove{broker: broker, at: now})
			was = was[1:]
		case order > 0:
			t.note(is[0].Name, halfMove{broker: broker, gained: true, at: now})
			is = is[1:]
		default:
			is[0].Name = was[0].Name
			was, is = was[1:], is[1:]
		}
	}
}

// end notes that a broker stopped, and so lost all that it had.
func (t *moveTracker) end(now time.Time, broker *life, last *load.Report) {
	broker.ended = true
	t.compare(now, broker, last, &load.Report{})
}

func (t *moveTracker) note(bundle string, half halfMove) {
	if t.halves == nil {
		t.halves, t.departures, t.shedders = map[string]halfMove{}, map[string][]departure{}, map[string]bool{}
	}
	other, found := t.halves[bundle]
	sameBroker := found && other.broker.id == half.broker.id
	switch {
	case !found, other.gained == half.gained, sameBroker && !half.gained:
		t.halves[bundle] = half
		return
	case sameBroker:
		// It was dropped and taken up again in the same place.
	case half.gained:
		t.move(half.at, bundle, other.broker, half.broker)
	default:
		t.move(half.at, bundle, half.broker, other.broker)
	}
	delete(t.halves, bundle)
}

func (t *moveTracker) move(now time.Time, bundle string, from, to *life) {
	t.total++
	if from.ended {
		return
	}
	past := t.departures[bundle]
	if slices.ContainsFunc(past, func(d departure) bool { return d.from == to && now.Sub(d.at) <= returnWindow }) {
		t.returns++
	}
	t.departures[bundle] = append(past[max(len(past)-formerOwners+1, 0):], departure{from: from, at: now})
	t.shedders[from.id] = true
}

// lastShed is when a bundle last left a broker that went on running. A broker that
// has stopped since was handing its bundles over, which starts no grace period.
func (t *moveTracker) lastShed(bundle string) (time.Time, bool) {
	past := t.departures[bundle]
	if len(past) == 0 || past[len(past)-1].from.ended {
		return time.Time{}, false
	}
	return past[len(past)-1].at, true
}

func (t *moveTracker) forget(now time.Time, gracePeriod time.Duration) {
	maps.DeleteFunc(t.halves, func(_ string, half halfMove) bool { return now.Sub(half.at).Abs() > halfMoveWindow })
	maps.DeleteFunc(t.departures, func(_ string, past []departure) bool {
		return now.Sub(past[len(past)-1].at).Abs() > max(returnWindow, gracePeriod)
	})
}
