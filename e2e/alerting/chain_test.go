//go:build e2e

package alerting_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"pulsar-lb-exporter/e2e/harness"
)

// TestRealPulsarPagesOnce keeps the stock timings on the way to a page: 30 s sessions, 15 s polls and the shipped hold.
func TestRealPulsarPagesOnce(t *testing.T) {
	cluster := harness.Start(t, harness.Options{
		Bookies: 3, Brokers: 1, BookieSettings: harness.Settings{"zkTimeout": "30000"},
		BrokerSettings: harness.Settings{"managedLedgerDefaultEnsembleSize": "3"},
	})
	replica := func() string {
		return harness.Serve(t, "--pulsar.url="+cluster.Broker(1).URL, "--poll.interval=15s").Address
	}
	alertmanager, inbox := startAlertmanager(t, shipped(t, "alerts/alertmanager.yml"))
	rules := regexp.MustCompile(`\S+( # setting: noSpareBookieFor)`).ReplaceAllString(shipped(t, "alerts/rules.yml"), "0s$1")
	startPrometheus(t, fmt.Sprintf(`
global: {scrape_interval: 15s}
rule_files: [%q]
alerting: {alertmanagers: [{static_configs: [{targets: [%q]}]}]}
scrape_configs: [{job_name: lb-exporter, static_configs: [{targets: [%q, %q]}]}]`, tempFile(t, rules), alertmanager, replica(), replica()))

	await := func(receiver string, nth int, status, alert, says string) {
		t.Helper()
		began := time.Now()
		harness.Eventually(t, 3*time.Minute, func() error {
			if got := inbox.of(receiver); len(got) < nth {
				return fmt.Errorf("%s has only %+v", receiver, got)
			}
			return nil
		})
		got := inbox.of(receiver)
		if last := got[nth-1]; len(got) != nth || last.Status != status || len(last.Alerts) != 1 ||
			last.Alerts[0].Labels["alertname"] != alert || !strings.Contains(last.Alerts[0].Annotations["description"], says) {
			t.Fatalf("%s has %+v, want %s %s with %q as number %d", receiver, got, status, alert, says, nth)
		}
		t.Logf("after %.0f s, %s %s: %s", time.Since(began).Seconds(), status, alert, got[nth-1].Alerts[0].Annotations["description"])
	}
	await("ticket", 1, "firing", "PulsarLBNoSpareBookie", "ensemble size 3 and 3 writable")
	victim := cluster.Bookie(3)
	victim.Kill()
	await("page", 1, "firing", "PulsarLBNotEnoughBookies", victim.ID+" is down")
	harness.Restart(t, victim)
	await("page", 2, "resolved", "PulsarLBNotEnoughBookies", "")
}
