package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/alecthomas/kingpin/v2"

	"pulsar-lb-exporter/internal/report"
	"pulsar-lb-exporter/internal/stopcheck"
)

const longestPause = 5 * time.Second

func declareOKToStop(cmd *kingpin.CmdClause) action {
	var names []string
	cmd.Arg("bookie", "A bookie's id, host or pod name.").Required().SetValue(list{&names})
	cluster, output := declareClusterFlags(cmd), declareOutput(cmd)
	skip := cmd.Flag("skip-replication-check", "Do not ask for under-replicated ledgers, which needs the bookies' admin API.").Bool()
	wait := cmd.Flag("wait", "Ask again until the answer is yes, or waiting cannot make it so.").Bool()
	timeout := cmd.Flag("timeout", "How long --wait waits.").Default("10m").Duration()

	return func(ctx context.Context, c console) (int, error) {
		if len(names) == 0 {
			return 0, errors.New("the bookie's name is empty; give an id, a host or a pod name")
		}
		cluster.config.ConfirmBookies = true
		collector, err := cluster.oneShot(c)
		if err != nil {
			return 0, err
		}
		defer collector.Close()
		for deadline := time.Now().Add(*timeout); ; {
			s, err := pollAfresh(ctx, collector)
			if err != nil {
				return 0, err
			}
			answer, left := stopcheck.Judge(s, names, *skip), time.Until(deadline)
			if *wait && answer.WorthWaiting() && left > 0 {
				fmt.Fprintf(c.err, "Waiting, %v left: %s\n", left.Round(time.Second), answer.Reasons[0].Summary)
				sleep(ctx, min(left, longestPause, cluster.config.Interval))
				continue
			}
			if *wait && answer.WorthWaiting() {
				answer.Notes = append(answer.Notes, fmt.Sprintf("Gave up after %v.", *timeout))
			} else if *wait && answer.Verdict != stopcheck.Yes {
				answer.Notes = append(answer.Notes, "Waiting would not cure this.")
			}
			exitCode := map[stopcheck.Verdict]int{stopcheck.Yes: exitFine, stopcheck.No: exitCritical, stopcheck.CannotTell: exitUnknown}
			return exitCode[answer.Verdict], show(c.out, *output, answer, (*report.Text).Stop)
		}
	}
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
