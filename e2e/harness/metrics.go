//go:build e2e

package harness

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// Metrics maps series to values. Keys lack the pulsarlb_ prefix and the cluster label, and
// their labels are sorted: score_spread, bookie_state{bookie="127.0.9.21:3181",state="down"}.
type Metrics map[string]float64

// Absent, as a wanted value, asks that the series does not exist.
const Absent = -math.MaxFloat64

// Series makes a key of Metrics from a name and pairs of label and value.
func Series(name string, labels ...string) string {
	var pairs []string
	for pair := range slices.Chunk(labels, 2) {
		pairs = append(pairs, fmt.Sprintf("%s=%q", pair[0], pair[1]))
	}
	if len(pairs) == 0 {
		return name
	}
	slices.Sort(pairs)
	return name + "{" + strings.Join(pairs, ",") + "}"
}

// Family keeps the series of one metric.
func (m Metrics) Family(name string) Metrics {
	family := maps.Clone(m)
	maps.DeleteFunc(family, func(series string, _ float64) bool {
		return series != name && !strings.HasPrefix(series, name+"{")
	})
	return family
}

// Match returns an error that lists the wanted series which differ.
func (m Metrics) Match(want Metrics) error {
	var wrong []string
	for _, series := range slices.Sorted(maps.Keys(want)) {
		got, present := m[series]
		switch {
		case want[series] == Absent && present:
			wrong = append(wrong, fmt.Sprintf("%s is %v, want it absent", series, got))
		case want[series] != Absent && !present:
			wrong = append(wrong, fmt.Sprintf("%s is absent, want %v", series, want[series]))
		case present && got != want[series]:
			wrong = append(wrong, fmt.Sprintf("%s is %v, want %v", series, got, want[series]))
		}
	}
	if wrong != nil {
		return fmt.Errorf("%s", strings.Join(wrong, "\n"))
	}
	return nil
}

// Scrape reads the exporter's own metrics.
func (e *Exporter) Scrape(t testing.TB) Metrics {
	t.Helper()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(e.Get(t, "/metrics")))
	must(t, err)
	metrics := Metrics{}
	for name, family := range families {
		name, ours := strings.CutPrefix(name, "pulsarlb_")
		if !ours {
			continue
		}
		for _, sample := range family.GetMetric() {
			var labels []string
			for _, label := range sample.GetLabel() {
				if label.GetName() != "pulsar_cluster" {
					labels = append(labels, label.GetName(), label.GetValue())
				}
			}
			metrics[Series(name, labels...)] = sample.GetGauge().GetValue() + sample.GetCounter().GetValue()
		}
	}
	return metrics
}

// Await waits up to 90 s for one scrape that has all the wanted values, and returns it.
func (e *Exporter) Await(t testing.TB, want Metrics) Metrics {
	t.Helper()
	return e.AwaitFunc(t, 90*time.Second, func(m Metrics) error { return m.Match(want) })
}

// AwaitFunc waits for a scrape that check accepts, and returns it.
func (e *Exporter) AwaitFunc(t testing.TB, timeout time.Duration, check func(Metrics) error) Metrics {
	t.Helper()
	var last Metrics
	Eventually(t, timeout, func() error {
		last = e.Scrape(t)
		if err := check(last); err != nil {
			return fmt.Errorf("%w\nstatus: %.6000s", err, e.Get(t, "/api/v1/status"))
		}
		return nil
	})
	return last
}

// Hold fails unless every scrape for the given time has the wanted values.
func (e *Exporter) Hold(t testing.TB, duration time.Duration, want Metrics) {
	t.Helper()
	for end := time.Now().Add(duration); time.Now().Before(end); time.Sleep(250 * time.Millisecond) {
		if err := e.Scrape(t).Match(want); err != nil {
			t.Fatalf("%v\nstatus: %.6000s", err, e.Get(t, "/api/v1/status"))
		}
	}
}
