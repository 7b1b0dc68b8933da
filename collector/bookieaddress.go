package collector

import (
	"cmp"
	"context"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"time"

	"pulsar-lb-exporter/internal/ensemble"
	"pulsar-lb-exporter/internal/snapshot"
)

// lookup returns a host's addresses, sorted, or none.
func (p *poll) lookup(host string) []string {
	if _, err := netip.ParseAddr(host); err == nil {
		return []string{host}
	}
	ctx, cancel := context.WithTimeout(p.ctx, p.config.Timeout)
	defer cancel()
	// A name that does not resolve is still asked, and that request names the cause.
	addresses, _ := p.config.LookupHost(ctx, host)
	return slices.Sorted(slices.Values(addresses))
}

// resolveBookieURLs makes a name with several addresses, such as a headless Service, stand for all of them.
func (p *poll) resolveBookieURLs() {
	if len(p.bookieURLs) == 0 {
		return
	}
	var given []string
	byHost := map[string]string{}
	for _, u := range p.bookieURLs {
		addresses := p.lookup(u.Hostname())
		// A certificate covers the name and not its addresses.
		if len(addresses) <= 1 || u.Scheme == "https" {
			given, byHost[u.Hostname()] = append(given, u.String()), u.String()
			if len(addresses) == 1 {
				byHost[addresses[0]] = u.String()
			}
			continue
		}
		for _, address := range addresses {
			one := *u
			one.Host = net.JoinHostPort(address, u.Port())
			given, byHost[address] = append(given, one.String()), one.String()
		}
	}
	p.change(func(time.Time) { p.bookies.given, p.bookies.byHost = given, byHost })
}

// bookieBase is where to ask a bookie itself, or "" where its id has no address in it.
func (c *Collector) bookieBase(id string) string {
	host, _, ok := splitID(id)
	if !ok {
		return ""
	}
	if base, found := c.bookies.byHost[host]; found {
		return base
	}
	scheme := c.config.BookieScheme
	if len(c.bookieURLs) > 0 {
		scheme = cmp.Or(scheme, c.bookieURLs[0].Scheme)
	}
	return cmp.Or(scheme, "http") + "://" + net.JoinHostPort(host, strconv.Itoa(c.config.BookieHTTPPort))
}

// bookieEntryPoints are the given URLs, then the bookies that were last seen alive, then the rest.
func (c *Collector) bookieEntryPoints() []string {
	bases := slices.Clone(c.bookies.given)
	var dead []string
	for _, id := range c.bookies.ids() {
		b := c.bookies.byID[id]
		switch base := c.bookieBase(id); {
		case base == "":
		case b.registered != snapshot.Down || b.err == nil && !b.lastSuccess.IsZero():
			bases = append(bases, base)
		case !c.ignores(id):
			dead = append(dead, base)
		}
	}
	return append(bases, dead...)
}

func (c *Collector) ignores(id string) bool {
	return slices.ContainsFunc(c.config.IgnoreBookies, func(name string) bool { return ensemble.Names(name, id) })
}
