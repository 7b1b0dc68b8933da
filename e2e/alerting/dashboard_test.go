//go:build e2e

package alerting_test

import (
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"pulsar-lb-exporter/e2e/harness"
)

func TestEveryDashboardQueryHasDataFromTheDemo(t *testing.T) {
	demo := harness.FreeAddress(t)
	harness.StartProcess(t, harness.Binary(t), "demo", "--web.listen-address="+demo)
	prometheus := startPrometheus(t, fmt.Sprintf(`
global: {scrape_interval: 1s}
scrape_configs: [{job_name: lb-exporter, static_configs: [{targets: [%q], labels: {namespace: data}}]}]`, demo))

	var dashboard struct {
		Panels     []struct{ Targets []struct{ Expr string } }
		Templating struct{ List []struct{ Query any } }
	}
	if err := json.Unmarshal([]byte(shipped(t, "grafana/dashboard.json")), &dashboard); err != nil {
		t.Fatal(err)
	}
	var queries []string
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, target.Expr)
		}
	}
	for _, variable := range dashboard.Templating.List {
		if use := regexp.MustCompile(`label_values\((.*), (\w+)\)`).FindStringSubmatch(fmt.Sprint(variable.Query)); use != nil {
			queries = append(queries, fmt.Sprintf(`label_replace(%s, "found", "yes", %q, ".+") and on (found) label_replace(vector(1), "found", "yes", "", "")`, use[1], use[2]))
		}
	}
	variables := strings.NewReplacer("$pulsar_cluster", "demo", "$job", ".+", "$instance", ".+", "$namespace", ".*", "$__rate_interval", "1m")
	for _, query := range queries {
		harness.Eventually(t, 2*time.Minute, func() error {
			var reply struct {
				Data struct{ Result []struct{ Value [2]any } }
			}
			if err := call("http://"+prometheus+"/api/v1/query?query="+url.QueryEscape(variables.Replace(query)), nil, &reply); err != nil {
				return err
			}
			if result := reply.Data.Result; len(result) == 0 || result[0].Value[1] == "NaN" {
				return fmt.Errorf("no data for %s", query)
			}
			return nil
		})
	}
	t.Logf("%d queries returned data", len(queries))
}
