package collector

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"pulsar-lb-exporter/admin"
	"pulsar-lb-exporter/internal/ensemble"
)

const (
	mostNamespaces = 100_000
	// So many failures in a row pause the sweep until the next poll.
	failuresThatPause = 3
)

// override is what a namespace asks for beyond the broker's defaults.
type override struct {
	sizes    *admin.Persistence
	affinity ensemble.Affinity
}

// policyState holds the rack map and the namespaces' overrides. Both stay in force while no broker answers.
type policyState struct {
	racks     ensemble.RackMap
	racksRead time.Time
	racksErr  error

	overrides map[string]override
	// unread is the rest of the sweep under way, which a pause does not start again.
	unread []string
	total  int
	// failed waits for another try.
	failed     []string
	sweepErr   error
	sweepEnded time.Time
	swept      bool
}

func (p *poll) readRacks() {
	state := &p.policies
	if !inspect(p, func(now time.Time) bool {
		return state.racksErr != nil || p.config.due(now, state.racksRead, everyFewPolls)
	}) {
		return
	}
	racks := askEntry(p, p.brokerAPI.Racks)
	p.change(func(now time.Time) {
		p.sources.policies.count(racks.err)
		if state.racksErr = racks.err; racks.err == nil {
			// Affinities were not read while there was no group to have one for.
			if state.racks != nil && len(state.racks) == 0 && len(racks.value) > 0 {
				state.sweepEnded = time.Time{}
			}
			state.racks, state.racksRead = racks.value, now
		}
		p.judgePolicySource(now)
	})
}

func (c *Collector) judgePolicySource(now time.Time) {
	c.sources.policies.set(now, cmp.Or(c.policies.racksErr, c.policies.sweepErr))
}

// askSlowly is askEntry under the sweep's rate limit.
func askSlowly[T any](p *poll, ask func(ctx context.Context, base string) (T, error)) (T, error) {
	if err := p.sweepRate.Wait(p.ctx); err != nil {
		var none T
		return none, failure("namespaces", admin.ReasonTimeout, "no time is left to read them")
	}
	got := askEntry(p, ask)
	return got.value, got.err
}

func (p *poll) sweepNamespaces() {
	state := &p.policies
	var relist bool
	proceed := inspect(p, func(now time.Time) bool {
		if state.racks == nil || state.racksErr != nil {
			return false
		}
		if len(state.unread) == 0 {
			relist = p.config.due(now, state.sweepEnded, everyManyPolls)
			state.unread, state.failed = state.failed, nil
		}
		return relist || len(state.unread) > 0
	})
	if !proceed || relist && !p.listNamespaces() {
		return
	}
	for failures := 0; failures < failuresThatPause && p.ctx.Err() == nil; {
		unread := inspect(p, func(time.Time) []string { return state.unread })
		if len(unread) == 0 {
			break
		}
		if failures++; p.readNamespace(unread[0]) {
			failures = 0
		}
	}
	p.change(func(now time.Time) {
		if len(state.unread) == 0 && state.sweepEnded.IsZero() {
			state.sweepEnded = now
		}
		if len(state.unread)+len(state.failed) == 0 {
			state.swept, state.sweepErr = true, nil
		}
		p.judgePolicySource(now)
	})
}

func (p *poll) listNamespaces() bool {
	var namespaces []string
	tenants, err := askSlowly(p, p.brokerAPI.Tenants)
	for i := 0; err == nil && i < len(tenants); i++ {
		var own []string
		own, err = askSlowly(p, func(ctx context.Context, base string) ([]string, error) {
			own, err := p.brokerAPI.Namespaces(ctx, base, tenants[i])
			if reasonOf(err) == admin.ReasonNotFound {
				return nil, nil // The tenant was deleted just now.
			}
			return own, err
		})
		if namespaces = append(namespaces, own...); len(namespaces) > mostNamespaces {
			err = failure("namespaces", admin.ReasonTooLarge, "there are more than %d", mostNamespaces)
		}
	}
	slices.Sort(namespaces)
	p.change(func(now time.Time) {
		state := &p.policies
		if err != nil {
			p.sources.policies.count(err)
			state.sweepErr, state.unread = err, nil
			p.judgePolicySource(now)
			return
		}
		state.unread, state.total, state.sweepEnded = namespaces, len(namespaces), time.Time{}
		maps.DeleteFunc(state.overrides, func(namespace string, _ override) bool {
			_, found := slices.BinarySearch(namespaces, namespace)
			return !found
		})
	})
	return err == nil
}

func (p *poll) readNamespace(namespace string) bool {
	state := &p.policies
	var read override
	var err error
	read.sizes, err = askSlowly(p, func(ctx context.Context, base string) (*admin.Persistence, error) {
		return p.brokerAPI.Persistence(ctx, base, namespace)
	})
	if err == nil && inspect(p, func(time.Time) bool { return len(state.racks) > 0 }) {
		read.affinity, err = askSlowly(p, func(ctx context.Context, base string) (ensemble.Affinity, error) {
			primary, secondary, err := p.brokerAPI.Affinity(ctx, base, namespace)
			if reasonOf(err) == admin.ReasonRedirect {
				err = nil // A peer cluster serves this namespace.
			}
			return ensemble.Affinity{Primary: primary, Secondary: secondary}, err
		})
	}

	var done, total int
	p.change(func(time.Time) {
		state.unread = state.unread[1:]
		done, total = state.total-len(state.unread), state.total
		switch {
		case err != nil:
			p.sources.policies.count(err)
			state.failed, state.sweepErr = append(state.failed, namespace), err
		case read.sizes == nil && len(read.affinity.Primary)+len(read.affinity.Secondary) == 0:
			delete(state.overrides, namespace)
		case state.overrides == nil:
			state.overrides = map[string]override{namespace: read}
		default:
			state.overrides[namespace] = read
		}
	})
	if total > 0 {
		p.config.SweepProgress(done, total)
	}
	return err == nil
}
