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
	"github.com/prometheus/exporter-toolkit/web"

	"pulsar-lb-exporter/collector"
	"pulsar-lb-exporter/internal/report"
)

// lastWords is how long requests and reads may take to end after a signal.
const lastWords = time.Second

// site is what serve and demo show over HTTP.
type site struct {
	source  *collector.Collector
	metrics prometheus.Gatherer
	refresh time.Duration
	// notice is the demo's.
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
	mux.Handle("GET /metrics", metricsHandler(s.metrics, log))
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
	page, version := report.NewPage(), release()
	mux.Handle("GET /{$}", document("text/html; charset=utf-8", func(w io.Writer, r *http.Request) error {
		options := report.PageOptions{Version: version}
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
