package admin

import (
	"maps"
	"net/http"
	"strconv"
	"sync"
	"time"
)

// longestHold keeps one odd header from blinding the exporter for days.
const longestHold = 5 * time.Minute

// holds remembers which hosts have asked, with Retry-After, to be left alone.
type holds struct {
	now   func() time.Time
	mu    sync.Mutex
	until map[string]time.Time
}

func (h *holds) note(base, retryAfter string) {
	now := h.now()
	var wait time.Duration
	if seconds, err := strconv.ParseUint(retryAfter, 10, 32); err == nil {
		wait = time.Duration(seconds) * time.Second
	} else if date, err := http.ParseTime(retryAfter); err == nil {
		wait = date.Sub(now)
	}
	if wait <= 0 {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.until == nil {
		h.until = map[string]time.Time{}
	}
	maps.DeleteFunc(h.until, func(_ string, until time.Time) bool { return !now.Before(until) })
	h.until[base] = now.Add(min(wait, longestHold))
}

func (h *holds) active(base string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	until, held := h.until[base]
	if !held {
		return false
	}
	// More than the longest hold is left only if the clock was set back.
	left := until.Sub(h.now())
	return left > 0 && left <= longestHold
}
