package collector

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"pulsar-lb-exporter/admin"
	"pulsar-lb-exporter/internal/load"
	"pulsar-lb-exporter/internal/printable"
	"pulsar-lb-exporter/internal/settings"
)

// brokerSet is the last list of registered brokers. It outlives the brokers, whose
// addresses are the way back in when the given URL has died.
type brokerSet struct {
	ids  []string
	byID map[string]*broker

	listed  time.Time
	listErr error
	// entry is the base URL that gave the list.
	entry string

	// leader is "" where none is elected. leaderRead is when a broker last said so.
	leader     string
	leaderRead time.Time

	// tlsPort replaces the plain port in ids. With tlsOnly, the broker that named it has no plain port.
	tlsPort      string
	tlsOnly      bool
	tlsPortKnown bool
}

type broker struct {
	health
	id string
	// name is the id, made safe to show.
	name string
	// base is where to ask the broker itself; "" where its id is no address.
	base string
	// failures counts the failed reads in a row that waiting may cure.
	failures int

	life    *life
	manager load.Manager
	release string
	// report is the freshest; published is the one that the leader is believed to have.
	report    *load.Report
	published *load.Report
	// usageAsked is when an extensible broker was last asked for its usage.
	usageAsked time.Time
	// settled is false until the first report of a broker that was there before the exporter.
	settled bool

	settings     *settings.Settings
	startedWith  *settings.Settings
	settingsRead time.Time
}

// askEntry puts a question that any broker can answer.
func askEntry[T any](p *poll, ask func(ctx context.Context, base string) (T, error)) answer[T] {
	return firstAnswer(p, &p.entries, inspect(p, func(time.Time) []string { return p.entryPoints() }), ask)
}

// entryPoints are the given URLs, then the brokers that answer, then the rest.
func (c *Collector) entryPoints() []string {
	var bases, silent []string
	for _, u := range c.pulsarURLs {
		bases = append(bases, u.String())
	}
	for _, id := range c.brokers.ids {
		switch b := c.brokers.byID[id]; {
		case b.base == "":
		case b.err != nil:
			silent = append(silent, b.base)
		default:
			bases = append(bases, b.base)
		}
	}
	return append(bases, silent...)
}

// trusts says whether the credential may follow a redirect.
func (c *Collector) trusts(base string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Contains(c.entryPoints(), base)
}

func (p *poll) readBrokerList() {
	list := askEntry(p, p.brokerAPI.Brokers)
	if list.err != nil {
		p.change(func(now time.Time) {
			p.sources.brokers.count(list.err)
			p.brokers.listErr = list.err
			p.judgeBrokerSource(now)
		})
		return
	}
	p.learnTLSPort(list.base)
	leader := askEntry(p, p.brokerAPI.Leader)
	p.change(func(now time.Time) {
		p.register(now, list.value, list.base)
		p.sources.brokers.count(leader.err)
		if leader.err == nil {
			p.brokers.leader, p.brokers.leaderRead = leaderID(leader.value, list.value), now
		}
	})
}

func (c *Collector) register(now time.Time, ids []string, entry string) {
	set := &c.brokers
	byID := make(map[string]*broker, len(ids))
	for _, id := range ids {
		b := set.byID[id]
		if b == nil {
			b = &broker{id: id, name: printable.Name(id), base: c.brokerBase(id), life: &life{id: id}, settled: !set.listed.IsZero()}
		}
		byID[id] = b
	}
	for id, b := range set.byID {
		if byID[id] == nil {
			c.balance.moves.end(now, b.life, b.report)
		}
	}
	set.ids, set.byID, set.entry, set.listed, set.listErr = ids, byID, entry, now, nil
}

// leaderID matches the leader to the list. Older releases give only a URL, perhaps with the TLS port.
func leaderID(leader admin.Leader, ids []string) string {
	if leader.BrokerID != "" || leader.ServiceURL == "" {
		return leader.BrokerID
	}
	var onItsHost []string
	for _, id := range ids {
		if namesID(leader.ServiceURL, id) {
			return id
		}
		host, _, ok := splitID(id)
		if u, err := url.Parse(leader.ServiceURL); ok && err == nil && sameHost(u.Hostname(), host) {
			onItsHost = append(onItsHost, id)
		}
	}
	if len(onItsHost) == 1 {
		return onItsHost[0]
	}
	return leader.ServiceURL
}

// brokerScheme never steps down from HTTPS by itself: the credential goes to each broker.
func (c *Collector) brokerScheme() string {
	if c.config.BrokerScheme != "" {
		return c.config.BrokerScheme
	}
	if slices.ContainsFunc(c.pulsarURLs, func(u *url.URL) bool { return u.Scheme == "https" }) {
		return "https"
	}
	return "http"
}

func (c *Collector) brokerBase(id string) string {
	host, port, ok := splitID(id)
	if !ok {
		return ""
	}
	switch {
	case c.config.BrokerPort != 0:
		port = strconv.Itoa(c.config.BrokerPort)
	// Among TLS-only brokers an id has the right port, unless its broker has yet to close the usual plain one.
	case !c.brokers.tlsOnly || port == "8080":
		port = cmp.Or(c.brokers.tlsPort, port)
	}
	return c.brokerScheme() + "://" + net.JoinHostPort(host, port)
}

// learnTLSPort is needed because ids carry the plain port whenever that is open, and the
// given URL may be a proxy's, on a port that no broker has.
func (p *poll) learnTLSPort(entry string) {
	if p.brokerScheme() != "https" || p.config.BrokerPort != 0 || inspect(p, func(time.Time) bool { return p.brokers.tlsPortKnown }) {
		return
	}
	ports, err := p.brokerAPI.Settings(p.ctx, entry, func(key string) bool { return key == "webServicePort" || key == "webServicePortTls" })
	port := optionalPort(ports["webServicePortTls"])
	tlsOnly := port != "" && optionalPort(ports["webServicePort"]) == ""
	if u, _ := url.Parse(entry); port == "" && u.Scheme == "https" {
		port = cmp.Or(u.Port(), "443")
	}
	p.change(func(time.Time) {
		p.brokers.tlsPort, p.brokers.tlsOnly, p.brokers.tlsPortKnown = port, tlsOnly, err == nil
		for id, b := range p.brokers.byID {
			b.base = p.brokerBase(id)
		}
	})
}

// optionalPort reads Java's Optional[8443].
func optionalPort(value string) string {
	value = strings.TrimSuffix(strings.TrimPrefix(value, "Optional["), "]")
	if port, err := strconv.Atoi(value); err != nil || !isPort(port) {
		return ""
	}
	return value
}

// addressOf is where to ask one broker. Every entry leads to the only broker, also
// where its id cannot be reached, as with a standalone in a container.
func (s *brokerSet) addressOf(b *broker) string {
	if len(s.ids) == 1 {
		return s.entry
	}
	return b.base
}

// judgeBrokerSource finds the source up when the list and at least one broker can be read.
func (c *Collector) judgeBrokerSource(now time.Time) {
	set := &c.brokers
	if set.listErr != nil {
		c.sources.brokers.set(now, set.listErr)
		return
	}
	pending := set.listed.IsZero()
	for _, b := range set.byID {
		if b.verdict(c.config, now, 1, b.name) == nil {
			c.sources.brokers.set(now, nil)
			return
		}
		pending = pending || b.err == nil
	}
	switch {
	case pending:
	case len(set.ids) == 0:
		c.sources.brokers.set(now, failure(set.entry, reasonNoAddress, "no broker is registered"))
	case len(set.ids) == 1 || isAboutUs(set.byID[set.ids[0]].err):
		c.sources.brokers.set(now, set.byID[set.ids[0]].err)
	default:
		c.sources.brokers.set(now, fmt.Errorf("none of the %d brokers answers at its own address, and a proxy cannot pass on a "+
			"given broker's load; run the exporter where it reaches them, or set --pulsar.broker-scheme and --pulsar.broker-port: %w",
			len(set.ids), set.byID[set.ids[0]].err))
	}
}
