package main

import (
	"strings"

	"github.com/alecthomas/kingpin/v2"
)

func variableOf(flag string) string {
	return "LB_EXPORTER_" + strings.ToUpper(strings.NewReplacer(".", "_", "-", "_").Replace(flag))
}

// bindEnvironment gives every flag a variable, but for those that only print something.
func (p *program) bindEnvironment() {
	model := p.Model()
	for _, flag := range model.Flags {
		if strings.HasPrefix(flag.Name, "log.") {
			p.GetFlag(flag.Name).Envar(variableOf(flag.Name))
		}
	}
	for _, command := range model.Commands {
		for _, flag := range command.Flags {
			p.GetCommand(command.Name).GetFlag(flag.Name).Envar(variableOf(flag.Name))
		}
	}
}

// list is a flag that can be repeated, or given several values with commas, as a variable must.
type list struct{ values *[]string }

func listFlag(flag *kingpin.FlagClause, values *[]string) { flag.SetValue(list{values}) }

func (l list) Set(text string) error {
	for value := range strings.SplitSeq(text, ",") {
		if value = strings.TrimSpace(value); value != "" {
			*l.values = append(*l.values, value)
		}
	}
	return nil
}

func (l list) String() string { return strings.Join(*l.values, ",") }

// IsCumulative tells kingpin that the flag may be repeated.
func (list) IsCumulative() bool { return true }
