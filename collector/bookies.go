package collector

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"pulsar-lb-exporter/admin"
	"pulsar-lb-exporter/internal/printable"
	"pulsar-lb-exporter/internal/snapshot"
)

// mostBookies bounds how many are remembered where no inventory says which are gone for good.
const mostBookies = 10_000

// bookieSet is every bookie in the inventory, or seen registered since that was read.
type bookieSet struct {
	byID         map[string]*bookie
	inventoried  time.Time
	inventoryErr error

	rota rota
	// given holds the base URLs of --bookie.url, one for each address, and by host.
	given  []string
	byHost map[string]string

	// apiOff is set while bookies have to be asked one by one.
	apiOff   bool
	apiAsked time.Time

	recovery recoveryState
}

type bookie struct {
	// health is that of the bookie's own HTTP port.
	health
	name string
	// registered is the state by the admin API's lists.
	registered snapshot.BookieState
	// own is the state that the bookie last gave of itself.
	own snapshot.BookieState
	// twinOf is the bookie that answers at the same address, where this id is only its old cookie.
	twinOf string

	disk      *float64
	diskAsked time.Time
	// noMetricsPage is set where the disk can be read only from the admin API.
	noMetricsPage bool
}

func (s *bookieSet) known(id string) *bookie {
	if s.byID == nil {
		s.byID = map[string]*bookie{}
	}
	if s.byID[id] == nil {
		s.byID[id] = &bookie{name: printable.Name(id), registered: snapshot.Down}
	}
	return s.byID[id]
}

func (s *bookieSet) ids() []string { return slices.Sorted(maps.Keys(s.byID)) }

// hasStorage is false on a standalone, whose one bookie has no HTTP port, unless the operator gives one.
func (c *Collector) hasStorage() bool {
	standalone := c.settings.current != nil && c.settings.current.Standalone
	return !c.config.BalanceOnly && (!standalone || len(c.bookieURLs) > 0)
}

func (p *poll) readInventory() {
	set := &p.bookies
	due := inspect(p, func(now time.Time) bool {
		// Without the admin API, the inventory is the only way to learn of a new bookie.
		return set.apiOff || set.inventoryErr != nil || p.sources.bookies.err != nil || p.config.due(now, set.inventoried, everyFewPolls)
	})
	if !due {
		return
	}
	inventory := askEntry(p, p.brokerAPI.Inventory)
	p.change(func(now time.Time) {
		p.sources.bookies.count(inventory.err)
		if set.inventoryErr = inventory.err; inventory.err != nil {
			return
		}
		set.inventoried = now
		maps.DeleteFunc(set.byID, func(id string, b *bookie) bool {
			_, listed := slices.BinarySearch(inventory.value, id)
			return !listed && (set.apiOff || b.registered == snapshot.Down)
		})
		for _, id := range inventory.value {
			set.known(id)
		}
	})
}

func (p *poll) readBookies() {
	p.resolveBookieURLs()
	set := &p.bookies
	tryAPI := inspect(p, func(now time.Time) bool {
		return !set.apiOff || p.sources.bookies.err != nil || p.config.due(now, set.apiAsked, everyManyPolls)
	})
	if tryAPI && p.readRegistered() {
		p.start("recovery", p.readRecovery)
		p.start("disks", p.readDisks)
		if p.config.ConfirmBookies {
			p.confirmBookies()
		}
	} else if inspect(p, func(time.Time) bool { return set.apiOff }) {
		p.readMetricsPages()
	}
}

type registration struct{ writable, readOnly []string }

// readRegistered asks any one bookie for the whole cluster's lists, and reports whether one gave them.
func (p *poll) readRegistered() bool {
	set := &p.bookies
	bases := inspect(p, func(time.Time) []string { return p.bookieEntryPoints() })
	if len(bases) == 0 {
		p.change(p.noteNoBookieAddress)
		return false
	}
	lists := firstAnswer(p, &set.rota, bases, func(ctx context.Context, base string) (r registration, err error) {
		r.writable, r.readOnly, err = p.bookieAPI.Registered(ctx, base)
		return r, err
	})
	p.change(func(now time.Time) {
		set.apiAsked = now
		switch {
		case lists.err == nil:
			set.apiOff = false
			set.register(lists.value)
			p.sources.bookies.set(now, nil)
		case reasonOf(lists.err) == admin.ReasonNotFound:
			set.apiOff = true
		case !set.apiOff:
			p.sources.bookies.count(lists.err)
			p.sources.bookies.set(now, noBookieAnswers(lists.err))
		}
	})
	return lists.err == nil
}

func noBookieAnswers(err error) error {
	return fmt.Errorf("no bookie answers over HTTP; they or their metadata store may be down, or --bookie.http-port may be wrong: %w", err)
}

func (c *Collector) noteNoBookieAddress(now time.Time) {
	set := &c.bookies
	var err error
	switch {
	case set.inventoryErr != nil && set.inventoried.IsZero() && set.apiOff:
		err = fmt.Errorf("the bookies' admin API is off, and no broker has listed them; set httpServerEnabled=true on the bookies: %w", set.inventoryErr)
	case set.inventoryErr != nil && set.inventoried.IsZero():
		err = fmt.Errorf("no broker has listed the bookies; with --bookie.url they are seen without one: %w", set.inventoryErr)
	case set.inventoried.IsZero():
		return
	default:
		err = failure("bookies/all", reasonNoAddress, "no bookie has an id with a host and port in it; give --bookie.url")
		c.sources.bookies.count(err)
	}
	c.sources.bookies.set(now, err)
}

func (s *bookieSet) register(lists registration) {
	states := make(map[string]snapshot.BookieState, len(lists.writable)+len(lists.readOnly))
	for _, id := range lists.readOnly {
		states[id] = snapshot.ReadOnly
	}
	// An id is in both lists while it changes state, and placement then takes it as writable.
	for _, id := range lists.writable {
		states[id] = snapshot.Writable
	}
	for id, b := range s.byID {
		if _, live := states[id]; live {
			continue
		}
		s.recovery.outdated = s.recovery.outdated || b.registered != snapshot.Down
		b.registered, b.disk, b.diskAsked = snapshot.Down, nil, time.Time{}
		if len(s.byID) > mostBookies {
			delete(s.byID, id)
		}
	}
	for id, state := range states {
		b := s.known(id)
		s.recovery.outdated = s.recovery.outdated || b.registered != state
		b.registered = state
	}
}
