// Package trace writes and reads traces of shedding rounds, and runs AvgShedder over them.
// docs/commands.md describes the format.
package trace

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-faster/jx"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"pulsar-lb-exporter/internal/load"
	"pulsar-lb-exporter/internal/printable"
	"pulsar-lb-exporter/internal/settings"
	"pulsar-lb-exporter/internal/shedder"
)

const (
	formatVersion = 1
	// MaxLine is the longest line. A round of 1,000 brokers and 300,000 bundles takes about 45 MiB.
	MaxLine    = 128 << 20
	maxBrokers = 10_000
)

// Round is one line of a trace.
type Round struct {
	Time time.Time
	// Leader is empty where the trace does not say.
	Leader string
	// Settings are those in force: the last that the trace gave for each key, else the defaults of 4.x.
	Settings *settings.Settings
	Brokers  []shedder.Broker
}

// CutOffError ends a trace whose last line is incomplete. Every round before it is sound.
type CutOffError struct{ Line int }

func (e *CutOffError) Error() string {
	return fmt.Sprintf("line %d, the last, is cut off", e.Line)
}

// Read calls each for every round, in order, and holds one line in memory at a time.
func Read(r io.Reader, each func(Round) error) error {
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, MaxLine)
	lines.Split(new(lineSplitter).split)
	current, rounds, number, cutOff := settings.Default(), 0, 0, 0
	for lines.Scan() {
		number++
		// Joined files have a byte-order mark in the middle, and a crash can leave NULs at the end.
		line := bytes.Trim(lines.Bytes(), " \t\x00\x1a\ufeff")
		if len(line) == 0 {
			continue
		}
		if cutOff > 0 {
			return fmt.Errorf("line %d is incomplete; a trace has one whole JSON object on each line, as jq -c . writes them", cutOff)
		}
		round, err := decodeRound(line, current)
		if err != nil && line[0] == '{' && errors.Is(json.NewDecoder(bytes.NewReader(line)).Decode(new(struct{})), io.ErrUnexpectedEOF) {
			cutOff = number
			continue
		}
		if err != nil {
			return fmt.Errorf("line %d: %s", number, printable.Text(fmt.Sprintf("%.300s", load.Explain(err))))
		}
		if err := each(round); err != nil {
			return err
		}
		current, rounds = round.Settings, rounds+1
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("line %d is longer than %d MiB, the limit for one round", number+1, MaxLine>>20)
	case err != nil:
		return err
	case rounds == 0:
		return errors.New("it holds no whole round; lb-exporter record writes one every shedding interval")
	case cutOff > 0:
		return &CutOffError{cutOff}
	}
	return nil
}

// lineSplitter ends a line at LF, CRLF or CR. It remembers how far it has looked, as a long line arrives in many pieces.
type lineSplitter struct{ searched int }

func (s *lineSplitter) split(data []byte, atEOF bool) (advance int, line []byte, err error) {
	end := bytes.IndexAny(data[s.searched:], "\r\n")
	if end < 0 {
		if s.searched = len(data); !atEOF || len(data) == 0 {
			return 0, nil, nil
		}
		s.searched = 0
		return len(data), data, nil
	}
	end += s.searched
	if data[end] == '\r' && end+1 == len(data) && !atEOF {
		s.searched = end
		return 0, nil, nil
	}
	s.searched = 0
	if bytes.HasPrefix(data[end:], []byte("\r\n")) {
		return end + 2, data[:end], nil
	}
	return end + 1, data[:end], nil
}

func decodeRound(line []byte, before *settings.Settings) (Round, error) {
	round := Round{Settings: before}
	d := jx.DecodeBytes(line)
	switch {
	case bytes.HasPrefix(line, []byte("\x1f\x8b")):
		return round, errors.New("the file is compressed; unpack it, or pipe it through zcat into lb-exporter replay -")
	case d.Next() == jx.Array:
		return round, errors.New("a trace has one JSON object on each line, not an array; jq -c '.[]' converts one")
	case d.Next() != jx.Object:
		return round, errors.New("not a JSON object; a trace from lb-exporter record has one on each line, and no comment or Markdown")
	}
	// First, because a later format may differ in any other field.
	if err := checkVersion(line); err != nil {
		return round, err
	}
	err := d.Obj(round.decodeField)
	switch {
	case err != nil:
		return round, err
	case d.Next() != jx.Invalid:
		return round, errors.New("more follows the round; a trace has one JSON object on each line")
	case round.Time.IsZero() || round.Brokers == nil:
		return round, errors.New(`a round needs "time" and "brokers"; expected a trace from lb-exporter record`)
	}
	slices.SortFunc(round.Brokers, func(a, b shedder.Broker) int { return strings.Compare(a.ID, b.ID) })
	for i := 1; i < len(round.Brokers); i++ {
		if id := round.Brokers[i].ID; id == round.Brokers[i-1].ID {
			return round, fmt.Errorf("broker %.100q is there twice", id)
		}
	}
	return round, nil
}

func checkVersion(line []byte) error {
	version := ""
	err := jx.DecodeBytes(line).ObjBytes(func(d *jx.Decoder, key []byte) (err error) {
		if string(key) != "version" {
			return d.Skip()
		}
		version, err = scalar(d)
		return err
	})
	if err != nil {
		return fmt.Errorf("not valid JSON: %w", err)
	}
	if number, _ := strconv.ParseFloat(version, 64); version != "" && number != formatVersion {
		return fmt.Errorf("the trace has format version %.20s, and this program reads %d; use the release that recorded it", version, formatVersion)
	}
	return nil
}

func (r *Round) decodeField(d *jx.Decoder, key string) (err error) {
	if d.Next() == jx.Null {
		return d.Null()
	}
	switch key {
	case "time":
		text, _ := scalar(d)
		r.Time, err = parseTime(text)
	case "leader":
		r.Leader, err = scalar(d)
	case "settings":
		values := map[string]string{}
		if err = d.Obj(func(d *jx.Decoder, key string) (err error) { values[key], err = scalar(d); return err }); err == nil {
			r.Settings, err = r.Settings.With(values)
		}
	case "brokers":
		r.Brokers = []shedder.Broker{}
		err = d.Obj(r.decodeBroker)
	default:
		err = d.Skip()
	}
	return err
}

func parseTime(text string) (time.Time, error) {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700"} {
		if t, err := time.Parse(layout, strings.Replace(text, " ", "T", 1)); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("the time %.40q is not of the form 2026-01-01T00:00:00Z", text)
}

func (r *Round) decodeBroker(d *jx.Decoder, id string) error {
	if len(r.Brokers) == maxBrokers {
		return fmt.Errorf("a round has more than %d brokers", maxBrokers)
	}
	raw, err := d.Raw()
	if err != nil {
		return err
	}
	report, err := load.Decode(raw)
	if err != nil {
		return fmt.Errorf("the load report of %.100q: %w", id, err)
	}
	r.Brokers = append(r.Brokers, shedder.Broker{ID: id, Report: report})
	return nil
}

// scalar takes a bare number or switch for the string that a broker would have given.
func scalar(d *jx.Decoder) (string, error) {
	if d.Next() == jx.String {
		return d.Str()
	}
	raw, err := d.Raw()
	return strings.TrimSpace(raw.String()), err
}
