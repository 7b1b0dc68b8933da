package main

import (
	"bytes"
	"errors"
	"log/slog"
	"net/http"
	"sync"

	"github.com/klauspost/compress/gzhttp"
	"github.com/klauspost/compress/gzip"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	versioncollector "github.com/prometheus/client_golang/prometheus/collectors/version"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/version"
)

// metricsHandler serves the cluster's metrics after the process's own.
func metricsHandler(cluster prometheus.Gatherer, log *slog.Logger) http.Handler {
	// The build's metric reads this variable, which only a release build has stamped.
	version.Version = release()
	own := prometheus.NewRegistry()
	own.MustRegister(versioncollector.NewCollector("lb_exporter"), collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	both := prometheus.GathererFunc(func() ([]*dto.MetricFamily, error) {
		first, ownErr := own.Gather()
		second, err := cluster.Gather()
		return append(first, second...), errors.Join(ownErr, err)
	})
	compress, _ := gzhttp.NewWrapper(gzhttp.CompressionLevel(gzip.BestSpeed), gzhttp.EnableZstd(false)) // The options are valid.
	return inTurn(compress(promhttp.HandlerFor(both, promhttp.HandlerOpts{
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelError), ErrorHandling: promhttp.ContinueOnError, DisableCompression: true,
	})))
}

// inTurn makes one reply at a time, so that memory does not grow with the number of
// scrapers. It sends each afterwards, so that a slow reader holds up nobody.
func inTurn(next http.Handler) http.HandlerFunc {
	var turn sync.Mutex
	return func(w http.ResponseWriter, r *http.Request) {
		held := &heldReply{ResponseWriter: w}
		func() {
			turn.Lock()
			defer turn.Unlock()
			if r.Context().Err() == nil {
				next.ServeHTTP(held, r)
			}
		}()
		_, _ = held.body.WriteTo(w) // The client has gone.
	}
}

type heldReply struct {
	http.ResponseWriter
	body bytes.Buffer
}

func (h *heldReply) Write(p []byte) (int, error) { return h.body.Write(p) }
