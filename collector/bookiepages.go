package collector

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"pulsar-lb-exporter/admin"
	"pulsar-lb-exporter/internal/snapshot"
)

// readMetricsPages learns each bookie's state from the bookie itself, where the admin API is off.
func (p *poll) readMetricsPages() {
	set := &p.bookies
	ids := inspect(p, func(time.Time) []string {
		if set.inventoried.IsZero() {
			return nil
		}
		return set.ids()
	})
	if len(ids) == 0 {
		p.change(p.noteNoBookieAddress)
		return
	}
	owners := p.addressOwners(ids)
	p.each("page", ids, func(id string) {
		if owner := owners[id]; owner != id {
			p.changeBookie(id, func(now time.Time, b *bookie) { p.noteSharedAddress(now, id, b, owner) })
			return
		}
		var page admin.BookieMetrics
		base, err := p.ownAddress(id)
		if err == nil {
			page, err = p.bookieAPI.Metrics(p.ctx, base)
		}
		p.changeBookie(id, func(now time.Time, b *bookie) {
			b.twinOf, b.own, b.disk, b.diskAsked = "", stateOn(page), page.FullestDisk, now
			changed := (err == nil) != (b.err == nil) || b.asked.IsZero()
			if p.noteBookie(now, id, b, err); changed {
				p.judgeMetricsPages(now)
			}
		})
	})
	p.change(p.judgeMetricsPages)
}

func stateOn(page admin.BookieMetrics) snapshot.BookieState {
	switch {
	case page.Writable:
		return snapshot.Writable
	case page.Registered:
		return snapshot.ReadOnly
	}
	return snapshot.Down
}

// addressOwners gives each id the one that is asked at its address, so that no page counts twice.
func (p *poll) addressOwners(ids []string) map[string]string {
	var mu sync.Mutex
	addresses := map[string]string{}
	p.each("lookup", ids, func(id string) {
		host, _, ok := splitID(id)
		if !ok {
			return
		}
		if found := p.lookup(host); len(found) > 0 {
			mu.Lock()
			defer mu.Unlock()
			addresses[id] = found[0]
		}
	})
	mu.Lock()
	defer mu.Unlock()
	owners, claimed := map[string]string{}, map[string]string{}
	ignoredLast := slices.Concat(slices.DeleteFunc(slices.Clone(ids), p.ignores), ids)
	for _, id := range ignoredLast {
		address := cmp.Or(addresses[id], id)
		claimed[address] = cmp.Or(claimed[address], id)
		owners[id] = claimed[address]
	}
	return owners
}

// noteSharedAddress handles a second id at one address. On the same port it can only be an
// old cookie; on another it may be a second bookie, whose page is not known.
func (c *Collector) noteSharedAddress(now time.Time, id string, b *bookie, owner string) {
	_, port, _ := splitID(id)
	_, ownerPort, _ := splitID(owner)
	b.twinOf, b.disk, b.lastSuccess = "", nil, time.Time{}
	if port == ownerPort {
		b.twinOf = owner
	}
	c.noteBookie(now, id, b, failure(id, reasonNoAddress, "it has the address of %s, so its own page is not known", owner))
}

// judgeMetricsPages finds the source up when any bookie answers.
func (c *Collector) judgeMetricsPages(now time.Time) {
	var failed string
	pending := false
	for id, b := range c.bookies.byID {
		if b.verdict(c.config, now, 1, b.name) == nil {
			c.sources.bookies.set(now, nil)
			return
		}
		if pending = pending || b.err == nil; failed == "" || id < failed {
			failed = id
		}
	}
	if !pending && failed != "" {
		c.sources.bookies.set(now, noBookieAnswers(c.bookies.byID[failed].err))
	}
}

// stateByPage takes silence for death only where no firewall can explain it.
func (c *Collector) stateByPage(now time.Time, b *bookie) snapshot.BookieState {
	err := b.verdict(c.config, now, 1, b.name)
	reason := reasonOf(err)
	silent := reason == admin.ReasonTimeout || reason == admin.ReasonNetwork || reason == admin.ReasonDNS
	switch {
	case err == nil:
		return b.own
	case b.twinOf != "", reason == admin.ReasonRefused, silent && !b.lastSuccess.IsZero():
		return snapshot.Down
	}
	return snapshot.Unknown
}

func (p *poll) ownAddress(id string) (string, error) {
	if base := inspect(p, func(time.Time) string { return p.bookieBase(id) }); base != "" {
		return base, nil
	}
	return "", failure(id, reasonNoAddress, "the id is not a host and port, so the bookie cannot be asked")
}

func (p *poll) changeBookie(id string, alter func(now time.Time, b *bookie)) {
	p.change(func(now time.Time) {
		if b := p.bookies.byID[id]; b != nil {
			alter(now, b)
		}
	})
}

func (c *Collector) noteBookie(now time.Time, id string, b *bookie, err error) {
	if err != nil && c.ignores(id) {
		b.err, b.asked = err, now
		return
	}
	c.sources.bookies.count(err)
	b.note(now, err, c.config.Logger, "bookie", id)
}
