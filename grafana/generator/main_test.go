package main

import (
	"bytes"
	"os"
	"testing"
)

func TestCommittedDashboardIsCurrent(t *testing.T) {
	want, err := render()
	if err != nil {
		t.Fatal(err)
	}
	got, err := os.ReadFile("../dashboard.json")
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(got, want) {
		t.Error("grafana/dashboard.json differs from what the generator writes: run `go generate ./grafana ./deploy`")
	}
}
