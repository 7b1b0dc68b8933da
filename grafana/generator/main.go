// Command generator writes the Grafana dashboard. It is a module of its own, to keep
// the SDK out of the exporter's go.mod. Run it with `go generate ./grafana`.
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: generator OUTPUT.json")
		os.Exit(2)
	}
	text, err := render()
	if err == nil {
		err = os.WriteFile(os.Args[1], text, 0o644)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "generator:", err)
		os.Exit(1)
	}
}

func render() ([]byte, error) {
	board, err := build(answers(), balanceRow(), storageRow(), sightRow())
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	err = encoder.Encode(board)
	return text.Bytes(), err
}
