package settings

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"pulsar-lb-exporter/internal/settings/conffile"
)

// repair is what can be told about a value that Pulsar rejects or misreads.
type repair struct {
	// cause completes the sentence "KEY ...".
	cause string
	// meant is the value that was evidently intended, if one was.
	meant string
	// shown is the value as far as it is safe to print: the rest of a line may be a secret.
	shown string
}

var (
	trailingComment = regexp.MustCompile(`\s*(#|//).*|\s+[;!]\s.*`)
	fusedSetting    = regexp.MustCompile(`[A-Za-z]{3}\w*\s*=`)
	product         = regexp.MustCompile(`^\d+(\s*[*×x]\s*\d+)+$`)
	grouped         = regexp.MustCompile(`^[1-9]\d{0,2}([,_' ]\d{3})+$`)
	decimalComma    = regexp.MustCompile(`^(0,\d+|\d+,\d\d?)$`)
	className       = regexp.MustCompile(`^[A-Za-z_][\w$]*(\.[A-Za-z_][\w$]*)+$`)
	plainName       = regexp.MustCompile(`^[-\w.:*]+(, ?[-\w.:*]*)*$`)
)

// sound reports whether Pulsar reads a value that is not blank as it looks.
// The text of a key that is not wanted may be anything.
func (l listing) sound(value string) bool {
	value = javaTrim(value)
	switch {
	case l.kind == Bool:
		return looksBool(value)
	case l.kind != Text:
		_, err := l.kind.convert(value)
		return err == nil
	case l.holdsClass():
		return len(value) <= maxText && className.MatchString(value)
	default:
		return !Wanted(string(l.key)) || len(value) <= maxText && plainName.MatchString(value)
	}
}

func (l listing) holdsClass() bool {
	return l.key == LoadManagerClass || l.key == SheddingStrategy || l.key == PlacementStrategy
}

// repair peels off, one at a time, what people add to a value out of habit from other formats.
func (l listing) repair(typed string) repair {
	value := javaTrim(typed)
	if len(value) > maxText {
		return repair{cause: "has a value that is far too long"}
	}
	r := repair{shown: value}
	peel := func(cause, peeled string) {
		if peeled = javaTrim(peeled); peeled != value && r.cause == "" {
			r.cause = cause
		}
		value = peeled
	}
	peel("has a comment after its value, which counts as part of the value", trailingComment.ReplaceAllString(value, ""))
	if r.cause != "" {
		r.shown = value + " # ..."
	}
	if fusedSetting.MatchString(value) {
		return repair{cause: "has another setting run into its value"}
	}
	peel("has an invisible character in its value", strings.Map(visible, value))
	peel("has punctuation after its value", strings.TrimRight(value, ";,"))
	peel("has quotes around its value, which count as part of the value", strings.Trim(value, "\"'`“”‘’"))
	peel("has a doubled separator before its value", strings.TrimLeft(value, "=:"))
	if !l.sound(value) {
		peel(l.respell(value))
	}
	if value == "" || !l.sound(value) {
		return repair{cause: "is not " + l.expected()}
	}
	if r.cause == "" {
		r.cause = "is not " + l.expected()
	}
	r.meant = value
	return r
}

func visible(r rune) rune {
	switch {
	case unicode.IsSpace(r):
		return ' '
	case !unicode.IsGraphic(r):
		return -1
	default:
		return r
	}
}

// respell translates another notation into Pulsar's, or returns the value unchanged.
func (l listing) respell(value string) (cause, respelt string) {
	switch {
	case l.kind == Bool:
		return "takes only true or false", respellSwitch(value)
	case l.holdsClass():
		for _, class := range []string{AvgShedder, ThresholdShedder, LeastLongTerm, ModularManager, SimpleManager} {
			if strings.EqualFold(implPackage+value, class) {
				return "needs the class's full name", class
			}
		}
	case l.kind == Text:
	case product.MatchString(value):
		return "is a sum to work out, which Pulsar does not do", multiply(value)
	case l.kind == Double || l.kind == OptionalDouble:
		if decimalComma.MatchString(value) {
			return "has a decimal comma", strings.Replace(value, ",", ".", 1)
		}
	case grouped.MatchString(value):
		return "has separators between its digits", strings.Join(strings.FieldsFunc(value, notDigit), "")
	default:
		// 1.000 is one to some and a thousand to others.
		number, err := strconv.ParseFloat(strings.TrimRight(value, "lL"), 64)
		if err == nil && number == math.Trunc(number) && math.Abs(number) < 1<<53 && !strings.HasSuffix(value, ".000") {
			return "takes only the digits of a whole number", strconv.FormatFloat(number, 'f', 0, 64)
		}
	}
	return "", value
}

func respellSwitch(value string) string {
	switch lower := strings.ToLower(value); {
	case slices.Contains([]string{"yes", "y", "on", "1", "enabled"}, lower):
		return "true"
	case slices.Contains([]string{"no", "n", "off", "0", "disabled"}, lower):
		return "false"
	default:
		return value
	}
}

func notDigit(r rune) bool { return r < '0' || r > '9' }

func multiply(value string) string {
	result := 1.0
	for _, digits := range strings.FieldsFunc(value, notDigit) {
		factor, _ := strconv.ParseFloat(digits, 64)
		result *= factor
	}
	if result < 1<<53 {
		return strconv.FormatFloat(result, 'f', 0, 64)
	}
	return value
}

func (l listing) expected() string {
	switch {
	case l.kind == Bool:
		return "true or false"
	case l.kind == Int:
		return "a whole number up to 2147483647"
	case l.kind == Long:
		return "a whole number"
	case l.kind != Text:
		return "a number such as 0.5"
	case l.holdsClass():
		return "a full class name"
	default:
		return "a plain name"
	}
}

// nearKey splits a line into what stands before a name, the name, and the value.
// It leaves ; and // alone: whoever writes those means a comment, and gets one.
var nearKey = regexp.MustCompile(`^([^\w;/#!]*(?:export\s+)?(?i:` + conffile.Prefix + `)?)(\w+)(?:["'\s\p{Z}\p{Cf}]*(?:[=:＝：]|$)|[\s\p{Z}])`)

// resemble finds the setting that a line or name was evidently meant to set, and the text after it.
func resemble(text string) (found listing, rest string, ok bool) {
	match := nearKey.FindStringSubmatch(text)
	if match == nil {
		return listing{}, "", false
	}
	found, ok = catalog()[strings.ToLower(strings.ReplaceAll(match[2], "_", ""))]
	if !ok {
		found, ok = catalog()[strings.ToLower(match[2])]
	}
	return found, text[len(match[0]):], ok
}
