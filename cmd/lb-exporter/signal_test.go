//go:build unix

package main

import (
	"net/http"
	"net/http/httptest"
	"os/exec"
	"syscall"
	"testing"
	"time"
)

func TestSIGTERMEndsItWithinTwoSecondsWhileABrokerHangs(t *testing.T) {
	asked := make(chan struct{}, 100)
	broker := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		asked <- struct{}{}
		<-r.Context().Done()
	}))
	defer broker.Close()
	// testscript.Main has put this binary on the path as lb-exporter.
	cmd := exec.CommandContext(t.Context(), "lb-exporter", "--pulsar.url="+broker.URL, "--poll.timeout=1m", "--web.listen-address=127.0.0.1:0")
	cmd.Env = append(cmd.Environ(), "GORACE=atexit_sleep_ms=0")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	<-asked
	defer time.AfterFunc(2*time.Second, func() { _ = cmd.Process.Kill() }).Stop()
	_ = cmd.Process.Signal(syscall.SIGTERM)
	if err := cmd.Wait(); err != nil {
		t.Errorf("it did not end by itself: %v", err)
	}
}
