package collector

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"pulsar-lb-exporter/internal/ensemble"
	"pulsar-lb-exporter/internal/printable"
	"pulsar-lb-exporter/internal/snapshot"
)

const (
	// Past so many distinct policies, those with the most headroom are left out.
	mostPolicies    = 100
	namedNamespaces = 3
)

func (c *Collector) judgeStorage(now time.Time) *snapshot.Storage {
	storage := &snapshot.Storage{
		Bookies: []snapshot.Bookie{}, Policies: []snapshot.Policy{},
		NamespacesSwept: c.policies.swept, DiskThreshold: c.config.DiskThreshold,
		Placement: ensemble.Cluster{Racks: c.policies.racks},
	}
	if c.settings.current != nil {
		storage.Placement.Rules = c.settings.current.Placement.In(c.release())
		storage.Policies = c.distinctPolicies()
	}
	if c.sources.bookies.verdict(c.config, now, 1, snapshot.SourceBookies) == nil {
		c.judgeBookies(now, storage)
		judgeHeadroom(storage)
		judgeRacks(storage)
	}
	storage.Policies = storage.Policies[:min(len(storage.Policies), mostPolicies)]
	return storage
}

func (c *Collector) judgeBookies(now time.Time, storage *snapshot.Storage) {
	set := &c.bookies
	storage.AdminAPI = !set.apiOff
	racks := storage.Placement.Racks.Index()
	count, ignored := map[snapshot.BookieState]int{}, 0
	for _, id := range set.ids() {
		view := c.judgeBookie(now, set.byID[id])
		if (view.State == snapshot.Down || view.State == snapshot.Unknown) && c.ignores(id) {
			ignored++
			continue
		}
		if view.State == snapshot.Writable || view.State == snapshot.Unknown {
			storage.Placement.Bookies = append(storage.Placement.Bookies, ensemble.Bookie{ID: id, Unknown: view.State == snapshot.Unknown})
		}
		view.RawID = id
		view.Rack = printable.Name(racks.RackOf(id))
		storage.Bookies = append(storage.Bookies, view)
		count[view.State]++
	}
	storage.Counts = &snapshot.BookieCounts{Writable: count[snapshot.Writable], ReadOnly: count[snapshot.ReadOnly], Unknown: count[snapshot.Unknown]}

	recovery := &set.recovery
	if storage.AdminAPI && recovery.verdict(c.config, now, everyManyPolls, "recovery") == nil {
		info := recovery.info
		storage.Recovery = &snapshot.Recovery{
			Time: recovery.lastSuccess, UnderReplicated: info.UnderReplicated, Enabled: info.RecoveryEnabled, AuditorElected: info.AuditorElected,
		}
	}
	switch down := count[snapshot.Down]; {
	case !set.inventoried.IsZero():
		storage.Counts.Down = &down
	case storage.Recovery != nil:
		// With no broker to name the dead, a bookie can still count them. Each name
		// to ignore that matches no known bookie stands for one of those.
		unnamed := recovery.info.Bookies - len(storage.Bookies) - ignored - c.unmatchedIgnores()
		storage.Counts.Down = new(down + max(unnamed, 0))
	}
}

func (c *Collector) unmatchedIgnores() int {
	unmatched := len(c.config.IgnoreBookies)
	for id := range c.bookies.byID {
		if c.ignores(id) {
			unmatched--
		}
	}
	return max(unmatched, 0)
}

func (c *Collector) judgeBookie(now time.Time, b *bookie) snapshot.Bookie {
	view := snapshot.Bookie{ID: b.name, State: b.registered}
	if c.bookies.apiOff {
		view.State = c.stateByPage(now, b)
	}
	if c.bookies.apiOff || view.State != snapshot.Down {
		view.Problem = problemOf(b.err)
	}
	if b.err == nil && c.config.fresh(now, b.lastSuccess, everyFewPolls) {
		view.DiskUsed = b.disk
	}
	view.Confirmed = view.State == snapshot.Writable && b.own == snapshot.Writable && b.verdict(c.config, now, 1, b.name) == nil
	return view
}

// distinctPolicies groups namespaces by what they ask for, so that series do not grow with them.
func (c *Collector) distinctPolicies() []snapshot.Policy {
	defaults := c.settings.current.Quorum
	byName := map[string]*snapshot.Policy{}
	for _, namespace := range slices.Sorted(maps.Keys(c.policies.overrides)) {
		own := c.policies.overrides[namespace]
		policy := ensemble.Policy{Quorum: defaults, Affinity: own.affinity}
		if own.sizes != nil {
			policy.Quorum = ensemble.Quorum{Ensemble: own.sizes.Ensemble, Write: own.sizes.WriteQuorum, Ack: own.sizes.AckQuorum}
		}
		name := printable.Name(policy.Name())
		if byName[name] == nil {
			byName[name] = &snapshot.Policy{Name: name, Policy: policy}
		}
		group := byName[name]
		if group.NamespaceCount++; group.NamespaceCount <= namedNamespaces {
			group.Namespaces = append(group.Namespaces, printable.Name(namespace))
		}
	}
	policies := []snapshot.Policy{{Name: snapshot.DefaultPolicy, Policy: ensemble.Policy{Quorum: defaults}}}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		policies = append(policies, *byName[name])
	}
	return policies
}

// judgeHeadroom also puts the overrides in order, the tightest first.
func judgeHeadroom(storage *snapshot.Storage) {
	for i := range storage.Policies {
		if policy := &storage.Policies[i]; policy.Valid() {
			headroom := storage.Placement.Headroom(policy.Policy)
			headroom.Limit, headroom.Doubt = printable.Name(headroom.Limit), printable.Text(headroom.Doubt)
			policy.Headroom = &headroom
		}
	}
	if len(storage.Policies) == 0 {
		return
	}
	losses := func(p snapshot.Policy) int {
		if p.Headroom == nil {
			return -mostBookies
		}
		return p.Headroom.Losses
	}
	slices.SortStableFunc(storage.Policies[1:], func(a, b snapshot.Policy) int { return cmp.Compare(losses(a), losses(b)) })
}

func judgeRacks(storage *snapshot.Storage) {
	racks := map[string]*snapshot.Rack{}
	for _, b := range storage.Bookies {
		if b.Rack == "" {
			continue
		}
		if racks[b.Rack] == nil {
			racks[b.Rack] = &snapshot.Rack{Name: b.Rack}
		}
		if b.State == snapshot.Writable {
			racks[b.Rack].Writable++
		}
	}
	if len(racks) == 0 {
		return
	}
	vital := map[string]bool{}
	for _, policy := range storage.Policies {
		if policy.Headroom == nil {
			continue
		}
		for rack, needed := range storage.Placement.VitalRacks(policy.Policy) {
			vital[printable.Name(rack)] = vital[printable.Name(rack)] || needed
		}
	}
	for name, rack := range racks {
		if len(storage.Policies) > 0 {
			rack.LossStopsWrites = new(vital[name])
		}
		storage.Racks = append(storage.Racks, *rack)
	}
	slices.SortFunc(storage.Racks, func(a, b snapshot.Rack) int { return strings.Compare(a.Name, b.Name) })
}
