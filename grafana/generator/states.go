package main

import (
	"fmt"
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

// stateSet is a metric with one series for each state, which a panel needs as one number.
type stateSet struct {
	metric string
	states []state
}

type state struct {
	label string
	shown
}

// code is PromQL for the position of the present state. Where replicas disagree, the earlier wins.
func (s stateSet) code(by string) string {
	var terms []string
	for i, state := range s.states {
		terms = append(terms, fmt.Sprintf(`%d * (%s{state=%q} == 1)`, i, s.metric, state.label))
	}
	return fmt.Sprintf("min by (%s) (\n  %s\n)", by, strings.Join(terms, "\n  or "))
}

func (s stateSet) mapping() []dashboard.ValueMapping {
	var values []shown
	for _, state := range s.states {
		values = append(values, state.shown)
	}
	return mapping(values...)
}

func balanceStates() stateSet {
	return stateSet{"pulsarlb_balance_state", []state{
		{"balanced", shown{"Balanced", good}},
		{"counting", shown{"Uneven: counting hits before a move", passing}},
		{"leader_view_stale", shown{"Uneven: the leader does not see it yet", passing}},
		{"shedding_disabled", shown{"Stuck: shedding is off", warn}},
		{"other_shedder", shown{"Stuck: another shedder runs", warn}},
		{"below_traffic_floor", shown{"Stuck: too little traffic to move", warn}},
		{"hot_has_less_traffic", shown{"Stuck: the hot broker has less traffic", warn}},
		{"bundles_too_large", shown{"Stuck: bundles are too large", warn}},
		{"grace_period", shown{"Stuck: bundles moved too lately", warn}},
		{"overdue", shown{"Stuck: a move is overdue", warn}},
	}}
}

func bookieStates() stateSet {
	return stateSet{"pulsarlb_bookie_state", []state{
		{"writable", shown{"Writable", good}},
		{"read_only", shown{"Read-only", warn}},
		{"down", shown{"Down", bad}},
		{"unknown", shown{"Unknown", "purple"}},
	}}
}
