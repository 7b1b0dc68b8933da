package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"syscall"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	versioncollector "github.com/prometheus/client_golang/prometheus/collectors/version"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/version"
	"github.com/prometheus/exporter-toolkit/web"
	"golang.org/x/sync/singleflight"

	"pulsar-lb-exporter/collector"
	"pulsar-lb-exporter/internal/report"
)

// lastWords is how long requests and reads may take to end after a signal.
const lastWords = time.Second

// site is what serve and demo show over HTTP.
type site struct {
	source  *collector.Collector
	refresh time.Duration
	// adjust and notice are the demo's.
	adjust func(prometheus.Gatherer) prometheus.Gatherer
	notice func() string
}

// serve runs poll beside the server, until the context ends or the server fails.
func (s site) serve(ctx context.Context, flags *web.FlagConfig, log *slog.Logger, poll func(context.Context)) error {
	if err := web.Validate(*flags.WebConfigFile); err != nil {
		return fmt.Errorf("--web.config.file: %w", err)
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	server := &http.Server{Handler: s.routes(log), ReadHeaderTimeout: 10 * time.Second, WriteTimeout: time.Minute, IdleTimeout: 5 * time.Minute}
	failed, polled := make(chan error, 1), make(chan struct{})
	go func() { failed <- web.ListenAndServe(server, flags, log) }()
	go func() { defer close(polled); poll(ctx) }()

	select {
	case err := <-failed:
		if errors.Is(err, syscall.EADDRINUSE) {
			return fmt.Errorf("%w; choose another with --web.listen-address", err)
		}
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastWords)
	defer cancel()
	_ = server.Shutdown(grace) // What is still open ends with the process.
	select {
	case <-polled:
	case <-grace.Done():
	}
	return nil
}

func (s site) routes(log *slog.Logger) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(s.metrics(), promhttp.HandlerOpts{
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelError), ErrorHandling: promhttp.ContinueOnError,
	}))
	// Being ready does not depend on Pulsar: the exporter must be scraped while that is down.
	for _, route := range []string{"GET /-/healthy", "GET /-/ready"} {
		mux.Handle(route, document("text/plain; charset=utf-8", func(w io.Writer, _ *http.Request) error {
			_, err := io.WriteString(w, "OK\n")
			return err
		}))
	}
	mux.Handle("GET /api/v1/status", document("application/json", func(w io.Writer, _ *http.Request) error {
		return report.JSON(w, s.source.Snapshot())
	}))
	page := report.NewPage()
	mux.Handle("GET /{$}", document("text/html; charset=utf-8", func(w io.Writer, r *http.Request) error {
		options := report.PageOptions{Version: release()}
		if !r.URL.Query().Has("paused") {
			options.RefreshSeconds = int(max(s.refresh.Seconds(), 2))
		}
		if s.notice != nil {
			options.Notice = s.notice()
		}
		return page.Write(w, s.source.Snapshot(), options)
	}))
	return mux
}

func (s site) metrics() prometheus.Gatherer {
	// The build's metric reads this variable, which only a release build has stamped.
	version.Version = release()
	registry := prometheus.NewRegistry()
	registry.MustRegister(s.source, versioncollector.NewCollector("lb_exporter"),
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	var gatherer prometheus.Gatherer = registry
	if s.adjust != nil {
		gatherer = s.adjust(gatherer)
	}
	// Scrapes that overlap share one gathering, so that memory does not grow with their number.
	var shared singleflight.Group
	return prometheus.GathererFunc(func() ([]*dto.MetricFamily, error) {
		families, err, _ := shared.Do("", func() (any, error) { return gatherer.Gather() })
		return families.([]*dto.MetricFamily), err
	})
}

// document answers with all that write gives, or with an error and none of it.
func document(contentType string, write func(io.Writer, *http.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var body bytes.Buffer
		if err := write(&body, r); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", contentType)
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; img-src data:")
		_, _ = w.Write(body.Bytes()) // The client has gone.
	}
}
