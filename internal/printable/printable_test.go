package printable

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestText(t *testing.T) {
	for in, want := range map[string]string{
		"broker-0:8080": "broker-0:8080",
		"机架 <a>":        "机架 <a>",
		"a\x1b[2Jb":     `a\x1b[2Jb`,
		"a\nb":          `a\nb`,
		"a\xffb":        `a\xffb`,
		"a\u202eb":      `a\u202eb`,
	} {
		if got := Text(in); got != want {
			t.Errorf("Text(%q) = %q, want %q", in, got, want)
		}
	}
}

func TestNamesStayShortPrintableAndApart(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		prefix := strings.Repeat("é", rapid.IntRange(0, 200).Draw(t, "prefix"))
		a := prefix + string(rapid.SliceOf(rapid.Byte()).Draw(t, "a"))
		b := prefix + string(rapid.SliceOf(rapid.Byte()).Draw(t, "b"))
		name := Name(a)
		if len(name) > MaxName || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
			t.Fatalf("Name(%q) = %q", a, name)
		}
		if (name == Name(b)) != (a == b) {
			t.Fatalf("%q and %q both give %q", a, b, name)
		}
	})
}
