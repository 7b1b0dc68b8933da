package settings

import (
	"fmt"
	"io"
	"strings"
)

// ReadFile reads a settings file. So far it knows only KEY=VALUE lines and the defaults of 4.x.
func ReadFile(name string, r io.Reader, _ string) (*Settings, error) {
	text, err := io.ReadAll(io.LimitReader(r, 4<<20))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	values := map[string]string{}
	for line := range strings.Lines(string(text)) {
		key, value, _ := strings.Cut(line, "=")
		if key, value = javaTrim(key), javaTrim(value); Wanted(key) && value != "" {
			values[key] = value
		}
	}
	if len(values) == 0 {
		return nil, fmt.Errorf("%s holds no broker settings", name)
	}
	return Default().With(values)
}
