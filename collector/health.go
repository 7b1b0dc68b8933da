package collector

import (
	"cmp"
	"fmt"
	"log/slog"
	"maps"
	"time"

	"pulsar-lb-exporter/admin"
	"pulsar-lb-exporter/internal/printable"
	"pulsar-lb-exporter/internal/snapshot"
)

// The collector's own reasons, beside those of admin.
const (
	reasonWrongBroker admin.Reason = "wrong_broker"
	reasonNoAddress   admin.Reason = "no_address"
	// These two describe data that is missing or old, and count no failed read.
	reasonPending admin.Reason = "pending"
	reasonStale   admin.Reason = "stale"
)

func countedReasons() []admin.Reason {
	return []admin.Reason{
		admin.ReasonTimeout, admin.ReasonRefused, admin.ReasonDNS, admin.ReasonNetwork, admin.ReasonTLS,
		admin.ReasonCredentials, admin.ReasonUnauthorized, admin.ReasonThrottled, admin.ReasonNotFound, admin.ReasonRedirect,
		admin.ReasonServerError, admin.ReasonBadReply, admin.ReasonTooLarge, reasonWrongBroker, reasonNoAddress,
	}
}

// failure is an error of the collector's own, about a host or a list.
func failure(subject string, reason admin.Reason, format string, args ...any) error {
	return &admin.Error{URL: subject, Reason: reason, Err: fmt.Errorf(format, args...)}
}

func problemOf(err error) *snapshot.Problem {
	if err == nil {
		return nil
	}
	return &snapshot.Problem{Reason: string(cmp.Or(reasonOf(err), admin.ReasonBadReply)), Detail: printable.Text(err.Error())}
}

// health is the outcome of the last read of something.
type health struct {
	err         error
	asked       time.Time
	lastSuccess time.Time
}

// note records an outcome. It logs when a failure starts and when it ends, not in between.
func (h *health) note(now time.Time, err error, log *slog.Logger, kind, name string) {
	switch {
	case err != nil && h.err == nil:
		problem := problemOf(err)
		log.Warn("Reading fails", kind, printable.Name(name), "reason", problem.Reason, "err", problem.Detail)
	case err == nil && h.err != nil:
		log.Info("Reading works again", kind, printable.Name(name))
	}
	h.err, h.asked = err, now
	if err == nil {
		h.lastSuccess = now
	}
}

// verdict is why a thing that is read every so many polls cannot be shown, or nil.
func (h *health) verdict(config Config, now time.Time, polls int, name string) error {
	switch {
	case h.asked.IsZero():
		return failure(name, reasonPending, "no answer yet")
	case h.err == nil && !config.fresh(now, h.lastSuccess, polls):
		return failure(name, reasonStale, "the last answer is too old to show; was the exporter paused?")
	}
	return h.err
}

// source is one part of the cluster that can be seen, or not, on its own.
type source struct {
	health
	name   string
	log    *slog.Logger
	errors map[string]uint64
}

type sources struct {
	brokers, settings, bookies, policies *source
}

func newSources(log *slog.Logger) sources {
	named := func(name string) *source {
		s := &source{name: name, log: log, errors: map[string]uint64{}}
		for _, reason := range countedReasons() {
			s.errors[string(reason)] = 0
		}
		return s
	}
	return sources{
		brokers:  named(snapshot.SourceBrokers),
		settings: named(snapshot.SourceSettings),
		bookies:  named(snapshot.SourceBookies),
		policies: named(snapshot.SourcePolicies),
	}
}

// count adds a failed read, which need not bring the whole source down.
func (s *source) count(err error) {
	if err != nil {
		s.errors[problemOf(err).Reason]++
	}
}

func (s *source) set(now time.Time, err error) { s.note(now, err, s.log, "source", s.name) }

func (s *source) view(config Config, now time.Time, polls int) snapshot.Source {
	problem := problemOf(s.verdict(config, now, polls, s.name))
	return snapshot.Source{Name: s.name, Up: problem == nil, Problem: problem, LastSuccess: s.lastSuccess, Errors: maps.Clone(s.errors)}
}
