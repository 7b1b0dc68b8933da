package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/alecthomas/kingpin/v2"

	"pulsar-lb-exporter/internal/printable"
	"pulsar-lb-exporter/internal/trace"
)

func declareReplay(cmd *kingpin.CmdClause) action {
	path := cmd.Arg("file", "A trace from record; - for the standard input.").Required().String()
	overrides := cmd.Flag("set", "A setting to use in place of the trace's own. Repeatable.").PlaceHolder("KEY=VALUE").Strings()
	output := declareOutput(cmd)

	return func(ctx context.Context, c console) (int, error) {
		replay, err := trace.NewReplay(*overrides)
		if err != nil {
			return 0, err
		}
		input, name, err := c.open(*path)
		if err != nil {
			return 0, err
		}
		defer input.Close()

		var summary trace.Summary
		var recorded *trace.Summary
		var unchanged trace.Replay
		if len(*overrides) > 0 {
			recorded = new(trace.Summary)
		}
		err = trace.Read(input, func(round trace.Round) error {
			if *output == jsonFormat {
				_, err := c.out.Write(replay.Play(round).JSONLine())
				return errors.Join(err, ctx.Err())
			}
			if summary.Add(replay.Play(round)); recorded != nil {
				recorded.Add(unchanged.Play(round))
			}
			return ctx.Err()
		})
		if _, cutOff := errors.AsType[*trace.CutOffError](err); cutOff {
			fmt.Fprintf(c.err, "lb-exporter: %s: %v, and was left out\n", printable.Text(name), err)
		} else if err != nil {
			return 0, fmt.Errorf("%s: %w", name, err)
		}
		if *output == jsonFormat {
			return exitFine, nil
		}
		return exitFine, summary.Write(c.out, recorded)
	}
}
