//go:build e2e

package deploy

import (
	"flag"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const factsFile = "testdata/official-chart.yaml"

var update = flag.Bool("update", false, "record "+factsFile+" from $LB_EXPORTER_E2E_PULSAR_CHART")

// facts are the names that one release of the official Pulsar chart has.
type facts struct {
	Services   map[string][]int             `yaml:"services,flow"`
	ConfigMaps map[string]map[string]string `yaml:"configMaps"`
	// Secrets holds the keys that the chart's own pods mount.
	Secrets map[string][]string `yaml:"secrets,flow"`
	// Pods holds the pod labels of each StatefulSet, whose one container has its name.
	Pods        map[string]map[string]string `yaml:"pods"`
	Certificate []string                     `yaml:"brokerCertificate,omitempty"`
}

// officialRelease pairs values of the official chart with what its user gives to ours.
type officialRelease struct{ name, release, theirs, ours, cluster string }

func officialReleases() []officialRelease {
	const secure = "tls.enabled=true,tls.broker.enabled=true,certs.internal_issuer.enabled=true," +
		"auth.authentication.enabled=true,auth.authentication.jwt.enabled=true"
	const mountBoth = "pulsar.tls.enabled=true,pulsar.token.enabled=true"
	return []officialRelease{
		{"stock", "pulsar", "", "", "pulsar"},
		{"secure", "prod", secure, mountBoth, "prod-pulsar"},
		{"name holds pulsar", "my-pulsar-1", secure + ",clusterName=east", mountBoth, "east"},
		{"renamed", "prod", secure + ",fullnameOverride=bus", mountBoth + ",pulsar.fullname=bus", "bus"},
	}
}

func recordedFacts(t testing.TB) map[string]facts {
	t.Helper()
	return documents[map[string]facts](t, readFile(t, factsFile))[0]
}

func TestNamesMatchTheRecordedOfficialChart(t *testing.T) {
	t.Parallel()
	checkNames(t, recordedFacts(t))
}

func TestNamesMatchACheckoutOfTheOfficialChart(t *testing.T) {
	checkout := os.Getenv("LB_EXPORTER_E2E_PULSAR_CHART")
	if checkout == "" {
		t.Skip("set LB_EXPORTER_E2E_PULSAR_CHART to a checkout of apache/pulsar-helm-chart")
	}
	// Its one dependency is a monitoring stack, which would have to be downloaded.
	chart := t.TempDir()
	must(t, os.CopyFS(chart, os.DirFS(filepath.Join(checkout, "charts/pulsar"))))
	about := documents[map[string]any](t, readFile(t, chart+"/Chart.yaml"))[0]
	delete(about, "dependencies")
	writeFile(t, chart+"/Chart.yaml", toYAML(t, about))

	all := map[string]facts{}
	for _, r := range officialReleases() {
		all[r.name] = readFacts(t, shell{}.run(t, "helm", "template", r.release, chart, "--namespace=data", "--set="+r.theirs))
	}
	checkNames(t, all)
	if *update {
		writeFile(t, factsFile, "# Names, keys and ports of apache/pulsar-helm-chart "+about["version"].(string)+
			", in namespace \"data\". Recorded by official_test.go.\n"+toYAML(t, all))
	}
}

func readFacts(t testing.TB, manifest string) facts {
	t.Helper()
	f := facts{map[string][]int{}, map[string]map[string]string{}, map[string][]string{}, map[string]map[string]string{}, nil}
	for _, o := range ofKind(t, manifest, "Service", "ConfigMap", "StatefulSet", "Certificate") {
		name, component := o.Metadata.Name, o.Metadata.Labels["component"]
		watched := slices.Contains([]string{"broker", "bookie", "recovery"}, component)
		switch {
		case o.Kind == "Service" && watched:
			for _, p := range o.Spec.Ports {
				f.Services[name] = append(f.Services[name], p.Port)
			}
		case o.Kind == "ConfigMap" && component == "broker":
			f.ConfigMaps[name] = map[string]string{}
			for key, value := range o.Data {
				if strings.HasPrefix(key, "managedLedgerDefault") || slices.Contains([]string{"clusterName", "authenticationEnabled", "webServicePortTls"}, key) {
					f.ConfigMaps[name][key] = value
				}
			}
		case o.Kind == "Certificate" && strings.HasSuffix(name, "-tls-broker"):
			f.Certificate = o.Spec.DNSNames
		case o.Kind == "StatefulSet":
			pod := o.Spec.Template
			if watched && pod.Spec.Containers[0].Name == name {
				f.Pods[name] = pod.Metadata.Labels
			}
			for _, v := range pod.Spec.Volumes {
				for _, item := range v.Secret.Items {
					if !slices.Contains(f.Secrets[v.Secret.Name], item.Key) {
						f.Secrets[v.Secret.Name] = append(f.Secrets[v.Secret.Name], item.Key)
					}
				}
			}
		}
	}
	return f
}

func checkNames(t *testing.T, all map[string]facts) {
	for _, r := range officialReleases() {
		t.Run(r.name, func(t *testing.T) {
			f := all[r.name]
			manifest := render(t, "--set=networkPolicy.enabled=true,pulsar.release="+r.release, "--set="+r.ours)
			pod := only(t, manifest, "Deployment").Spec.Template.Spec
			f.checkPod(t, pod, r.cluster)
			f.checkPolicy(t, only(t, manifest, "NetworkPolicy"), pod.exporter(t))
			if r.ours != "" && len(pod.Volumes) != 3 {
				t.Errorf("volumes %v, want the settings, the token and the CA", pod.Volumes)
			}
		})
	}
	t.Run("from another namespace", func(t *testing.T) {
		manifest := render(t, "--namespace=monitoring", "--set=networkPolicy.enabled=true,pulsar.release=pulsar,pulsar.namespace=data")
		pod := only(t, manifest, "Deployment").Spec.Template.Spec
		all["stock"].checkURLs(t, pod.exporter(t), ".data.svc.cluster.local")
		all["stock"].checkPolicy(t, only(t, manifest, "NetworkPolicy"), pod.exporter(t))
		if len(pod.Volumes) != 0 {
			t.Errorf("volumes %v, which this namespace does not have", pod.Volumes)
		}
	})
	t.Run("plain manifests", func(t *testing.T) {
		all["stock"].checkPod(t, only(t, plainManifests(t), "Deployment").Spec.Template.Spec, "pulsar")
	})
	for _, host := range sidecarHosts {
		t.Run("sidecar on "+host, func(t *testing.T) {
			// The second is the sed command of the docs.
			for name, prefix := range map[string]string{"stock": "pulsar", "secure": "prod-pulsar"} {
				pod := only(t, strings.ReplaceAll(sidecarPatch(t, host), "pulsar-", prefix+"-"), "").Spec.Template.Spec
				all[name].checkPod(t, pod, prefix)
				if first := pod.Containers[0].Name; all[name].Pods[first]["component"] != host {
					t.Errorf("no %s pod has a container %s", host, first)
				}
			}
		})
	}
}

// target is where the container's one URL for brokers or bookies points.
func target(t testing.TB, c container, component string) (*url.URL, int) {
	t.Helper()
	urls := c.flag(map[string]string{"broker": "pulsar.url", "bookie": "bookie.url"}[component])
	if len(urls) != 1 {
		t.Fatalf("%s URLs %q, want one", component, urls)
	}
	u, err := url.Parse(urls[0])
	must(t, err)
	port, err := strconv.Atoi(u.Port())
	must(t, err)
	return u, port
}

func (f facts) checkURLs(t testing.TB, c container, domain string) {
	t.Helper()
	for _, component := range []string{"broker", "bookie"} {
		u, port := target(t, c, component)
		service, inDomain := strings.CutSuffix(u.Hostname(), domain)
		if !inDomain || !strings.HasSuffix(service, component) || !slices.Contains(f.Services[service], port) {
			t.Errorf("%s is not the %s's among the Services %v", u, component, f.Services)
		}
		if u.Scheme == "https" && !slices.Contains(f.Certificate, u.Hostname()) {
			t.Errorf("%s is not among the certificate's names %q", u, f.Certificate)
		}
	}
}

func (f facts) checkPod(t testing.TB, pod podSpec, cluster string) {
	t.Helper()
	f.checkURLs(t, pod.exporter(t), "")
	var settings map[string]string
	for _, v := range pod.Volumes {
		if v.ConfigMap.Name != "" {
			settings = f.ConfigMaps[v.ConfigMap.Name]
		}
		for _, item := range v.Secret.Items {
			if !slices.Contains(f.Secrets[v.Secret.Name], item.Key) {
				t.Errorf("no key %s of Secret %s among %v", item.Key, v.Secret.Name, f.Secrets)
			}
		}
	}
	if settings["clusterName"] != cluster || settings["managedLedgerDefaultEnsembleSize"] == "" {
		t.Errorf("the mounted settings are %v, want the name %s and an ensemble size from %v", settings, cluster, f.ConfigMaps)
	}
}

func (f facts) checkPolicy(t testing.TB, policy object, c container) {
	t.Helper()
	var reached []string
	for _, labels := range f.Pods {
		for _, rule := range policy.Spec.Egress {
			if len(rule.To) == 0 || !rule.To[0].Pods.matches(labels) ||
				!rule.To[0].Namespaces.matches(map[string]string{"kubernetes.io/metadata.name": "data"}) {
				continue
			}
			for _, p := range rule.Ports {
				reached = append(reached, labels["component"]+":"+strconv.Itoa(p.Port))
			}
		}
	}
	slices.Sort(reached)
	bookie, _ := target(t, c, "bookie")
	broker, _ := target(t, c, "broker")
	if want := []string{"bookie:" + bookie.Port(), "broker:" + broker.Port()}; !slices.Equal(reached, want) {
		t.Errorf("the NetworkPolicy lets the exporter reach %q, want %q", reached, want)
	}
}
