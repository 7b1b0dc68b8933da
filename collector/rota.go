package collector

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"pulsar-lb-exporter/admin"
)

const (
	// mostAttempts keeps a sick cluster from being asked the same thing host by host.
	mostAttempts = 6
	// askAnotherAfter is how long a silent host has the question to itself.
	askAnotherAfter = 500 * time.Millisecond
)

// rota chooses among hosts that would all give the same answer. It keeps to the
// first that works, and puts those that lately failed last.
type rota struct {
	failed map[string]time.Time
}

func (r *rota) order(config Config, now time.Time, bases []string) []string {
	maps.DeleteFunc(r.failed, func(_ string, at time.Time) bool { return config.due(now, at, everyManyPolls) })
	var ordered, failed []string
	for _, base := range bases {
		if _, found := r.failed[base]; found {
			failed = append(failed, base)
		} else if !slices.Contains(ordered, base) {
			if ordered = append(ordered, base); len(ordered) == mostAttempts {
				return ordered
			}
		}
	}
	// The first host is the one that the operator gave, so it is never left out for long.
	slices.SortStableFunc(failed, func(a, b string) int { return r.failed[a].Compare(r.failed[b]) })
	for _, base := range slices.Concat(failed[:min(len(failed), mostAttempts/2)], bases[:min(len(bases), 1)], failed) {
		if len(ordered) < mostAttempts && !slices.Contains(ordered, base) {
			ordered = append(ordered, base)
		}
	}
	return ordered
}

func (r *rota) note(now time.Time, asked []string, answered string) {
	if r.failed == nil {
		r.failed = map[string]time.Time{}
	}
	for _, base := range asked {
		if base == answered {
			delete(r.failed, base)
			return
		}
		r.failed[base] = now
	}
}

// answer is one host's reply, or the most telling failure.
type answer[T any] struct {
	value T
	base  string
	err   error
}

// firstAnswer asks one host after another until one answers. bases must not be empty.
func firstAnswer[T any](p *poll, r *rota, bases []string, ask func(ctx context.Context, base string) (T, error)) answer[T] {
	ordered := inspect(p, func(now time.Time) []string { return r.order(p.config, now, bases) })
	ctx, cancel := context.WithCancel(p.ctx)
	defer cancel()

	answers := make(chan answer[T], len(ordered))
	var best answer[T]
	asked, waiting := 0, 0
	for more := true; ; {
		var another <-chan time.Time
		if more && asked < len(ordered) {
			base := ordered[asked]
			asked, waiting = asked+1, waiting+1
			p.running.Go(func() {
				value, err := ask(ctx, base)
				answers <- answer[T]{value, base, err}
			})
			another = time.After(askAnotherAfter)
		}
		if waiting == 0 {
			break
		}
		select {
		case <-another:
			continue
		case got := <-answers:
			waiting--
			if best.base == "" || got.err == nil || tellsMore(got, best, bases) {
				best = got
			}
			more = more && !isAboutUs(got.err)
		}
		if best.err == nil {
			break
		}
	}
	p.change(func(now time.Time) {
		if best.err == nil {
			r.note(now, ordered[:asked], best.base)
		} else {
			r.note(now, ordered[:asked], "")
		}
	})
	return best
}

// isAboutUs reports whether every other host would refuse the same request too.
func isAboutUs(err error) bool {
	reason := reasonOf(err)
	return reason == admin.ReasonUnauthorized || reason == admin.ReasonCredentials
}

// tellsMore prefers a refusal of the request to silence, and then the earlier host.
func tellsMore[T any](a, b answer[T], bases []string) bool {
	rank := func(err error) int {
		if isAboutUs(err) || reasonOf(err) == admin.ReasonNotFound {
			return 0
		}
		return 1
	}
	return cmp.Or(rank(a.err)-rank(b.err), slices.Index(bases, a.base)-slices.Index(bases, b.base)) < 0
}

func reasonOf(err error) admin.Reason {
	if failure, ok := errors.AsType[*admin.Error](err); ok {
		return failure.Reason
	}
	return ""
}
