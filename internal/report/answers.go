// Package report shows a snapshot as text, JSON and HTML. It words verdicts, and makes none.
package report

import (
	"encoding/json"
	"fmt"
	"io"

	"pulsar-lb-exporter/internal/printable"
	"pulsar-lb-exporter/internal/shedder"
	"pulsar-lb-exporter/internal/snapshot"
)

// JSON writes a value for programs and people alike.
func JSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// answer is the reply to one of the two questions.
type answer struct {
	Tone     snapshot.Verdict
	Headline string
	Detail   string
}

func balanceAnswer(s *snapshot.Snapshot) answer {
	b := s.Balance
	switch {
	case b == nil || b.Reporting() == 0:
		return answer{snapshot.CannotTell, "Unknown", "No broker's load can be read."}
	case len(b.Brokers) == 1:
		return answer{snapshot.Fine, "Nothing to balance", "There is one broker."}
	case b.State == "" && b.Spread != nil && b.Shedder != nil && !b.Shedder.Modelled:
		return answer{"", fmt.Sprintf("The spread is %.1f points", *b.Spread),
			fmt.Sprintf("This load manager has no AvgShedder; %s decides by rules of its own.", b.Shedder.Strategy)}
	case b.State == "":
		return answer{snapshot.CannotTell, "Unknown", "Too few brokers have a score."}
	case b.State == shedder.Balanced && b.Reporting() < len(b.Brokers):
		return answer{snapshot.CannotTell, "Even among those that report",
			fmt.Sprintf("%s %d of %d brokers report.", b.Explanation, b.Reporting(), len(b.Brokers))}
	case b.State == shedder.Balanced:
		return answer{snapshot.Fine, "Balanced", b.Explanation}
	case b.State == shedder.Counting:
		return answer{"", "Uneven, and being mended", b.Explanation}
	case b.State == shedder.LeaderViewStale:
		return answer{"", "Uneven, not yet seen by the leader", b.Explanation}
	}
	return answer{snapshot.Warned, "Uneven, and stuck", b.Explanation}
}

func storageAnswer(s *snapshot.Snapshot) answer {
	storage := s.Storage
	switch {
	case storage == nil && s.Standalone:
		return answer{"", "Not watched", "A standalone has one bookie inside it, and one copy by design."}
	case storage == nil || storage.Counts == nil:
		return answer{snapshot.CannotTell, "Unknown", "The bookies cannot be seen."}
	}
	detail := printable.Count(storage.Counts.Writable, "writable bookie")
	others := ""
	if away := storage.NotWritable(); len(away) > 0 {
		others = " Not writable: " + printable.List(away) + "."
	}
	for i := range storage.Policies {
		if p := &storage.Policies[i]; !p.Valid() {
			return answer{snapshot.Failing, "Writes are failing", fmt.Sprintf("BookKeeper refuses the sizes of %s.%s", p.Describe(), others)}
		}
	}
	p := storage.Tightest()
	if p == nil {
		return answer{snapshot.CannotTell, "Unknown", detail + ", but the ensemble size is not known; give --pulsar.broker-conf." + others}
	}
	detail += " for " + p.Describe()
	if p.Headroom.Limit != "" {
		detail += "; " + p.Headroom.Limit
	}
	detail += "." + others
	if !p.Headroom.Certain {
		detail += " This is the best case: " + p.Headroom.Doubt + "."
	}
	if p.Headroom.Losses >= p.Write {
		detail += fmt.Sprintf(" This is about new writes: losing %s at once can lose stored data.", printable.Count(p.Ack, "bookie"))
	}
	if !storage.NamespacesSwept {
		detail += " Not every namespace's policy has been read."
	}
	switch losses := p.Headroom.Losses; {
	case losses < 0:
		return answer{snapshot.Failing, fmt.Sprintf("Writes are failing: %s short", printable.Count(-losses, "bookie")), detail}
	case losses == 0:
		return answer{snapshot.Warned, "None to spare: the next loss stops writes", detail}
	case !p.Headroom.Certain:
		return answer{snapshot.CannotTell, "At most " + printable.Count(losses, "bookie") + " can be lost", detail}
	}
	return answer{snapshot.Fine, printable.Count(p.Headroom.Losses, "bookie") + " can be lost", detail}
}

// blindSpot is one cause, with everything that it hides.
type blindSpot struct{ What, Reason, Detail string }

// blindSpots has one entry for each reason, as one fault usually hides many things.
func blindSpots(s *snapshot.Snapshot) []blindSpot {
	var spots []blindSpot
	names := map[string][]string{}
	key := func(reason, name string) string {
		if name == snapshot.SourceBookies && reason != "unauthorized" {
			return reason + " " + name
		}
		return reason
	}
	var keys []string
	for _, unseen := range s.Unseen() {
		k := key(unseen.Reason, unseen.Name)
		if names[k] == nil {
			spots, keys = append(spots, blindSpot{Reason: unseen.Reason, Detail: unseen.Detail}), append(keys, k)
		}
		names[k] = append(names[k], unseen.Name)
	}
	for i := range spots {
		spots[i].What = printable.List(names[keys[i]])
	}
	return spots
}
