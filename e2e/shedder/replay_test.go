//go:build e2e

// Package shedder_test compares lb-exporter replay with Pulsar's own AvgShedder class.
package shedder_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"pulsar-lb-exporter/e2e/harness"
)

// Up to 4.0.7 AvgShedder's sort treats scores under one point apart as equal; replay follows the later one.
const reference = harness.Release("4.2.4")

type round struct {
	Round    int                 `json:"round"`
	Scores   map[string]float64  `json:"scores"`
	LowHits  map[string]int      `json:"low_hits"`
	HighHits map[string]int      `json:"high_hits"`
	Unloads  map[string][]string `json:"unloads"`
}

func parseRounds(t *testing.T, lines string) []round {
	t.Helper()
	var rounds []round
	for line := range strings.Lines(lines) {
		var r round
		if err := json.Unmarshal([]byte(line), &r); err != nil {
			t.Fatalf("%v in %s", err, line)
		}
		for _, hits := range []map[string]int{r.LowHits, r.HighHits} {
			maps.DeleteFunc(hits, func(_ string, count int) bool { return count == 0 }) // Either side may leave these out.
		}
		rounds = append(rounds, r)
	}
	return rounds
}

func unloadedBundles(rounds []round) (count int) {
	for _, r := range rounds {
		for _, bundles := range r.Unloads {
			count += len(bundles)
		}
	}
	return count
}

func TestReplayAgreesWithAvgShedder(t *testing.T) {
	const seeds, roundsEach = 20, 80
	graceMinutes := []int{0, 3, 30}

	dir := t.TempDir()
	path := func(seed, grace int) string { return filepath.Join(dir, fmt.Sprintf("seed-%d-grace-%d", seed, grace)) }
	var traces []string
	for seed := range seeds {
		for _, grace := range graceMinutes {
			if err := os.WriteFile(path(seed, grace), generateTrace(uint64(seed), roundsEach, grace), 0o644); err != nil {
				t.Fatal(err)
			}
			traces = append(traces, path(seed, grace))
		}
	}
	reference.RunJava(t, "testdata/Shed.java", nil, traces...)

	unloaded := map[int]int{}
	for seed := range seeds {
		for _, grace := range graceMinutes {
			trace := path(seed, grace)
			fromPulsar, err := os.ReadFile(trace + ".pulsar")
			if err != nil {
				t.Fatal(err)
			}
			want := parseRounds(t, string(fromPulsar))
			unloaded[grace] += unloadedBundles(want)
			t.Run(filepath.Base(trace), func(t *testing.T) { compareReplay(t, trace, want, roundsEach) })
		}
	}
	t.Logf("%d rounds; bundles unloaded, by minutes of grace: %v", len(traces)*roundsEach, unloaded)
	if unloaded[30] == 0 || unloaded[30] >= unloaded[3] || unloaded[3] >= unloaded[0] {
		t.Error("the traces do not exercise unloading and the grace period")
	}
}

func compareReplay(t *testing.T, trace string, want []round, rounds int) {
	result := harness.Run(t, "replay", trace, "--output=json")
	got := parseRounds(t, result.Stdout)
	if result.ExitCode != 0 || len(got) != rounds || len(want) != rounds {
		t.Fatalf("replay gave %d rounds and Pulsar %d, want %d; exit code %d: %s", len(got), len(want), rounds, result.ExitCode, result.Stderr)
	}
	for n := range want {
		// Scores must be equal to the last bit.
		if diff := cmp.Diff(want[n], got[n], cmpopts.EquateEmpty(), cmpopts.SortSlices(strings.Compare)); diff != "" {
			t.Fatalf("round %d (-Pulsar +replay):\n%s", n+1, diff)
		}
	}
}
