// Package grafana holds the dashboard and its tests. The generator is a module of its own.
package grafana

//go:generate go run -C generator . ../dashboard.json
