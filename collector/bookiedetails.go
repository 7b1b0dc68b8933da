package collector

import (
	"slices"
	"time"

	"pulsar-lb-exporter/admin"
	"pulsar-lb-exporter/internal/snapshot"
)

// liveAddresses gives the registered bookies' own base URLs. Bookies that share a host
// have none, as one's answer would be taken for the other's.
func (c *Collector) liveAddresses() map[string]string {
	bases, users := map[string]string{}, map[string]int{}
	for id, b := range c.bookies.byID {
		if b.registered != snapshot.Down {
			bases[id] = c.bookieBase(id)
			users[bases[id]]++
		}
	}
	for id, base := range bases {
		if users[base] > 1 {
			bases[id] = ""
		}
	}
	return bases
}

// askLiveBookies calls ask for each chosen bookie, and records its error as that of the bookie's own port.
func (p *poll) askLiveBookies(kind string, choose func(now time.Time, b *bookie) bool, ask func(id, base string) error) {
	var bases map[string]string
	ids := inspect(p, func(now time.Time) []string {
		bases = p.liveAddresses()
		return slices.DeleteFunc(p.bookies.ids(), func(id string) bool {
			_, live := bases[id]
			return !live || !choose(now, p.bookies.byID[id])
		})
	})
	p.each(kind, ids, func(id string) {
		err := failure(id, reasonNoAddress, "its own HTTP address is not known: the id has no host in it, or shares its host with another bookie")
		if bases[id] != "" {
			err = ask(id, bases[id])
		}
		p.changeBookie(id, func(now time.Time, b *bookie) { p.noteBookie(now, id, b, err) })
	})
}

// confirmBookies finds those that have crashed but are still registered.
func (p *poll) confirmBookies() {
	p.askLiveBookies("state", func(time.Time, *bookie) bool { return true }, func(id, base string) error {
		writable, err := p.bookieAPI.Writable(p.ctx, base)
		p.changeBookie(id, func(_ time.Time, b *bookie) {
			if b.own = snapshot.Unknown; writable {
				b.own = snapshot.Writable
			}
		})
		return err
	})
}

func (p *poll) readDisks() {
	// Whoever confirms bookies wants their state alone, and its errors unmixed.
	if p.config.ConfirmBookies {
		return
	}
	choose := func(now time.Time, b *bookie) bool {
		if !p.config.due(now, b.diskAsked, everyFewPolls) {
			return false
		}
		b.diskAsked = now
		return true
	}
	p.askLiveBookies("disk", choose, func(id, base string) error {
		hasPage := inspect(p, func(time.Time) bool { b := p.bookies.byID[id]; return b != nil && !b.noMetricsPage })
		disk, hasPage, err := p.fetchDisk(base, hasPage)
		p.changeBookie(id, func(_ time.Time, b *bookie) { b.disk, b.noMetricsPage = disk, !hasPage })
		return err
	})
}

// fetchDisk prefers the metrics page, because the admin API adds all disks up and so hides a full one.
func (p *poll) fetchDisk(base string, hasPage bool) (*float64, bool, error) {
	if hasPage {
		page, err := p.bookieAPI.Metrics(p.ctx, base)
		answered := []admin.Reason{"", admin.ReasonNotFound, admin.ReasonServerError, admin.ReasonBadReply}
		if page.FullestDisk != nil && err == nil {
			return page.FullestDisk, true, nil
		} else if !slices.Contains(answered, reasonOf(err)) {
			return nil, true, err
		}
	}
	used, err := p.bookieAPI.DiskUsed(p.ctx, base)
	if err != nil {
		return nil, true, err
	}
	return &used, false, nil
}

// recoveryState is the last answer to cluster_info.
type recoveryState struct {
	health
	info admin.ClusterInfo
	// outdated is set when a bookie has come or gone since.
	outdated bool
	rota     rota
}

func (p *poll) readRecovery() {
	state := &p.bookies.recovery
	bases := inspect(p, func(now time.Time) []string {
		polls := everyManyPolls
		if unwell := state.err != nil || state.info.UnderReplicated || !state.info.AuditorElected; unwell || state.outdated {
			polls = everyFewPolls
		}
		if !p.config.ConfirmBookies && !p.config.due(now, state.asked, polls) {
			return nil
		}
		state.outdated = false
		return p.bookieEntryPoints()
	})
	if len(bases) == 0 {
		return
	}
	info := firstAnswer(p, &state.rota, bases, p.bookieAPI.ClusterInfo)
	p.change(func(now time.Time) {
		p.sources.bookies.count(info.err)
		state.info = info.value
		state.note(now, info.err, p.config.Logger, "part", "auto-recovery")
	})
}
