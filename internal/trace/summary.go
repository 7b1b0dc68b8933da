package trace

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"pulsar-lb-exporter/internal/printable"
	"pulsar-lb-exporter/internal/shedder"
)

const listedFirings = 15

// Summary adds up the outcomes of a replay.
type Summary struct {
	first, last       time.Time
	config            shedder.Config
	spreads           []float64
	overLow, overHigh int

	firings, moves, bundles int
	obstacles               map[shedder.State]int
	listed                  []string
}

// Add takes the next round.
func (s *Summary) Add(o Outcome) {
	if s.obstacles == nil {
		s.first, s.obstacles = o.Time, map[shedder.State]int{}
	}
	s.last, s.config = o.Time, o.Config
	spread := 0.0
	if len(o.Pairs) > 0 {
		spread = o.Pairs[0].Gap()
	}
	s.spreads = append(s.spreads, spread)
	if spread >= float64(o.Config.LowThreshold) {
		s.overLow++
	}
	if spread >= float64(o.Config.HighThreshold) {
		s.overHigh++
	}
	for _, trigger := range o.Triggers {
		result := printable.Count(len(trigger.Bundles), "bundle")
		if len(trigger.Bundles) > 0 {
			s.moves, s.bundles = s.moves+1, s.bundles+len(trigger.Bundles)
		} else {
			s.obstacles[trigger.Obstacle]++
			result = "nothing: " + string(trigger.Obstacle)
		}
		if s.firings++; s.firings <= listedFirings {
			s.listed = append(s.listed, fmt.Sprintf("%d\t%s\t%s\t%s\t%.1f\t%s", o.Number, o.Time.UTC().Format(time.DateTime),
				printable.Name(trigger.Hot.ID), printable.Name(trigger.Cold.ID), trigger.Gap(), result))
		}
	}
}

func (s *Summary) firingsInWords() string {
	text := printable.Count(s.firings, "time")
	if s.firings > 0 {
		text += fmt.Sprintf("; %d would move %s", s.moves, printable.Count(s.bundles, "bundle"))
	}
	var stuck []string
	for _, obstacle := range slices.Sorted(maps.Keys(s.obstacles)) {
		stuck = append(stuck, fmt.Sprintf("%d %s", s.obstacles[obstacle], obstacle))
	}
	if len(stuck) > 0 {
		text += fmt.Sprintf(", and %d nothing (%s)", s.firings-s.moves, strings.Join(stuck, ", "))
	}
	return text
}

// Write prints a summary of at least one round. recorded, if not nil, is the same trace under its own settings.
func (s *Summary) Write(out io.Writer, recorded *Summary) error {
	spreads := slices.Sorted(slices.Values(s.spreads))
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "Rounds\t%d, from %s to %s UTC\n", len(spreads), s.first.UTC().Format(time.DateTime), s.last.UTC().Format(time.DateTime))
	fmt.Fprintf(w, "Last settings\tlow %d for %s, high %d for %s\n", s.config.LowThreshold, printable.Count(s.config.LowHits, "round"),
		s.config.HighThreshold, printable.Count(s.config.HighHits, "round"))
	fmt.Fprintf(w, "Spread\tmedian %.1f, highest %.1f; it reached low in %s and high in %d\n",
		spreads[len(spreads)/2], spreads[len(spreads)-1], printable.Count(s.overLow, "round"), s.overHigh)
	fmt.Fprintf(w, "Fires\t%s\n", s.firingsInWords())
	if recorded != nil {
		fmt.Fprintf(w, "Without --set\t%s\n", recorded.firingsInWords())
	}
	if s.firings > 0 {
		fmt.Fprintf(w, "\nRound\tTime\tHot\tCold\tGap\tMoves\n%s\n", strings.Join(s.listed, "\n"))
		if s.firings > listedFirings {
			fmt.Fprintf(w, "and %d more; --output json has every round\n", s.firings-listedFirings)
		}
		fmt.Fprintln(w, "\nThe recorded loads do not answer to these moves, so a gap that a move would close fires again.")
	}
	return w.Flush()
}
