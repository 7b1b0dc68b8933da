// Package collector polls a Pulsar cluster on a timer and exports what it learns as
// Prometheus metrics. A scrape is served from memory and sends nothing to the cluster.
package collector

import (
	"context"
	"net/url"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/time/rate"

	"pulsar-lb-exporter/admin"
	"pulsar-lb-exporter/internal/settings"
	"pulsar-lb-exporter/internal/snapshot"
)

// Collector is a prometheus.Collector and a prometheus.Gatherer. It exports nothing until Run or Poll has been called.
type Collector struct {
	config     Config
	pulsarURLs []*url.URL
	bookieURLs []*url.URL
	file       *settings.Settings

	brokerAPI *admin.BrokerClient
	bookieAPI *admin.BookieClient
	sweepRate *rate.Limiter
	steps     steps

	metrics []metric
	descs   []*prometheus.Desc

	// mu guards all that follows. It is never held during a request.
	mu        sync.Mutex
	published *snapshot.Snapshot
	// polled is false until the first poll has gone far enough to be shown.
	polled   bool
	sources  sources
	entries  rota
	brokers  brokerSet
	settings settingsState
	balance  balanceState
	bookies  bookieSet
	policies policyState
	probe    probeState
}

// New checks the configuration and reads any settings file. It contacts nothing.
func New(config Config) (*Collector, error) {
	config = config.withDefaults()
	if err := config.validate(); err != nil {
		return nil, err
	}
	c := &Collector{config: config, sweepRate: rate.NewLimiter(rate.Limit(config.NamespaceRate), 1), metrics: metricTable()}

	var err error
	if c.pulsarURLs, err = parseURLs("Pulsar", config.PulsarURLs, parsePulsarURL); err != nil {
		return nil, err
	}
	parseBookie := func(typed string) (*url.URL, error) { return parseBookieURL(typed, config.BookieHTTPPort) }
	if c.bookieURLs, err = parseURLs("bookie", config.BookieURLs, parseBookie); err != nil {
		return nil, err
	}
	if config.BrokerConf != "" {
		if c.file, err = readBrokerConf(config.BrokerConf); err != nil {
			return nil, err
		}
		c.settings.current, c.settings.from = c.file, config.BrokerConf
	}

	c.brokerAPI = admin.NewBrokerClient(admin.Options{
		Transport: config.BrokerTransport, Timeout: config.Timeout, Now: config.Now, Trusted: c.trusts,
	})
	c.bookieAPI = admin.NewBookieClient(admin.Options{Transport: config.BookieTransport, Timeout: config.Timeout, Now: config.Now})
	c.sources = newSources(config.Logger)
	for _, m := range c.metrics {
		c.descs = append(c.descs, prometheus.NewDesc(metricPrefix+m.name, m.help, append([]string{clusterLabel}, m.labels...), nil))
	}
	return c, nil
}

// Run polls until the context ends. A read that is still under way at the next poll
// is left to finish, and holds up nothing else.
func (c *Collector) Run(ctx context.Context) {
	if c.config.Interval > time.Minute {
		c.config.Logger.Warn("The poll interval is longer than a shedding round usually is, so hit counts will lag", "interval", c.config.Interval)
	}
	var running sync.WaitGroup
	defer c.Close()
	defer running.Wait()

	ticker := time.NewTicker(c.config.Interval)
	defer ticker.Stop()
	for first := true; ; first = false {
		p := &poll{Collector: c, ctx: ctx, running: &running, first: first, patience: min(c.config.Interval/2, longestPatience)}
		if first {
			p.patience = longestPatience
		}
		p.begin()
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}

// Poll reads all that is due, waits for every answer, and returns the result.
func (c *Collector) Poll(ctx context.Context) *snapshot.Snapshot {
	var running sync.WaitGroup
	(&poll{Collector: c, ctx: ctx, running: &running}).begin()
	running.Wait()
	return c.Snapshot()
}

// Close closes idle connections. Run does so itself.
func (c *Collector) Close() {
	c.brokerAPI.Close()
	c.bookieAPI.Close()
}

// Snapshot returns what is known now, which must not be changed. Its JSON form is the stable one.
func (c *Collector) Snapshot() *snapshot.Snapshot {
	c.mu.Lock()
	defer c.mu.Unlock()
	// Age alone withdraws data, so even an untouched snapshot is judged again now and then.
	now := c.config.Now()
	if c.published == nil || now.Sub(c.published.Time).Abs() >= c.config.Interval {
		c.published = c.judge(now)
	}
	return c.published
}

// PulsarURL is the first of Config.PulsarURLs, as it was understood.
func (c *Collector) PulsarURL() url.URL { return *c.pulsarURLs[0] }
