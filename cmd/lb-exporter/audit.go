package main

import (
	"context"
	"fmt"

	"github.com/alecthomas/kingpin/v2"

	"pulsar-lb-exporter/internal/audit"
	"pulsar-lb-exporter/internal/report"
	"pulsar-lb-exporter/internal/settings"
	"pulsar-lb-exporter/internal/settings/conffile"
)

func declareAudit(cmd *kingpin.CmdClause) action {
	path := cmd.Arg("file", "A broker.conf, the official chart's values, a ConfigMap or an environment file; - for the standard input.").Required().String()
	release := cmd.Flag("pulsar.version", "The release, such as 4.0.7. Default: from Helm values, else 4.0 is assumed.").PlaceHolder("RELEASE").String()
	bookies := cmd.Flag("bookies", "The number of bookies. Default: from Helm values.").PlaceHolder("N").String()
	syntax := cmd.Flag("format", "The file's syntax: auto, conf, env or yaml.").Default(string(conffile.Auto)).
		Enum(string(conffile.Auto), string(conffile.Properties), string(conffile.Dotenv), string(conffile.YAML))
	var options audit.FileOptions
	declareMute(cmd, &options.Mute)
	output := declareOutput(cmd)

	return func(_ context.Context, c console) (int, error) {
		if err := audit.CheckIDs(options.Mute); err != nil {
			return 0, err
		}
		if *release != "" {
			parsed, err := settings.ParseRelease(*release)
			if err != nil {
				return 0, fmt.Errorf("--pulsar.version: %w", err)
			}
			options.Release = &parsed
		}
		if *bookies != "" {
			count, err := conffile.BookieCount(*bookies)
			if err != nil {
				return 0, fmt.Errorf("--bookies %w", err)
			}
			options.Bookies = &count
		}
		input, name, err := c.open(*path)
		if err != nil {
			return 0, err
		}
		defer input.Close()
		file, err := settings.ParseFile(name, input, conffile.Syntax(*syntax))
		if err != nil {
			return 0, err
		}
		verdict := audit.File(file, options)
		return exitCodeOf(verdict.Verdict), show(c.out, *output, verdict, (*report.Text).File)
	}
}
