package admin

import (
	"bytes"
	"context"
	"errors"
	"strconv"

	"github.com/go-faster/jx"
)

const (
	bookieRoot  = "/api/v1/bookie/"
	statusGauge = "bookie_SERVER_STATUS"
	diskGauges  = "bookie_ledger_dir_"
)

// BookieClient reads bookies' HTTP port. It is safe for concurrent use. Where a bookie's
// admin API is off, as it is by default, every call but Metrics fails with ReasonNotFound.
type BookieClient struct {
	fetcher
}

// NewBookieClient makes a client. Bookies have no authentication: never give it a broker's credential.
func NewBookieClient(o Options) *BookieClient { return &BookieClient{newFetcher(o)} }

// Registered lists the whole cluster's writable and read-only bookies, sorted, from any
// one of them. A bookie that is changing state can be in both lists.
func (c *BookieClient) Registered(ctx context.Context, base string) (writable, readOnly []string, err error) {
	list := func(kind string) ([]string, error) {
		ids := names{limit: maxHosts}
		err := c.get(ctx, request{base: base, path: bookieRoot + "list_bookies?type=" + kind, decode: func(body []byte) error {
			return jx.DecodeBytes(body).Obj(func(d *jx.Decoder, id string) error {
				// Without this check, {"error": "..."} would count as one bookie.
				if d.Null() != nil {
					return errors.New("not a list of bookies")
				}
				return ids.add(id)
			})
		}})
		return ids.sorted(), err
	}
	if writable, err = list("rw"); err != nil {
		return nil, nil, err
	}
	if readOnly, err = list("ro"); err != nil {
		return nil, nil, err
	}
	return writable, readOnly, nil
}

// ClusterInfo is one bookie's view of the whole cluster.
type ClusterInfo struct {
	// Bookies counts the inventory, dead bookies included.
	Bookies         int  `json:"totalBookiesCount"`
	AuditorElected  bool `json:"auditorElected"`
	UnderReplicated bool `json:"clusterUnderReplicated"`
	RecoveryEnabled bool `json:"ledgerReplicationEnabled"`
}

// ClusterInfo walks the metadata store, and some releases leak a listener at each call: call it seldom.
func (c *BookieClient) ClusterInfo(ctx context.Context, base string) (ClusterInfo, error) {
	var info ClusterInfo
	err := c.get(ctx, request{base: base, path: bookieRoot + "cluster_info", decode: func(body []byte) error {
		return decodeFields(body, &info, "totalBookiesCount", "auditorElected", "clusterUnderReplicated", "ledgerReplicationEnabled")
	}})
	return info, err
}

// Writable reports whether the bookie itself is running and takes writes.
func (c *BookieClient) Writable(ctx context.Context, base string) (bool, error) {
	var state struct{ Running, ReadOnly, ShuttingDown bool }
	err := c.get(ctx, request{base: base, path: bookieRoot + "state", decode: func(body []byte) error {
		return decodeFields(body, &state, "running", "readOnly")
	}})
	return err == nil && state.Running && !state.ReadOnly && !state.ShuttingDown, err
}

// DiskUsed returns the used share of the bookie's ledger disks, taken together.
func (c *BookieClient) DiskUsed(ctx context.Context, base string) (float64, error) {
	var disk struct{ FreeSpace, TotalSpace float64 }
	err := c.get(ctx, request{base: base, path: bookieRoot + "info", decode: func(body []byte) error {
		err := decodeFields(body, &disk, "freeSpace", "totalSpace")
		if err == nil && (disk.TotalSpace <= 0 || disk.FreeSpace < 0 || disk.FreeSpace > disk.TotalSpace) {
			return errors.New("impossible disk sizes")
		}
		return err
	}})
	if err != nil {
		return 0, err
	}
	return 1 - disk.FreeSpace/disk.TotalSpace, nil
}

// BookieMetrics is what a bookie says of itself on its metrics page.
type BookieMetrics struct {
	Registered bool
	Writable   bool
	// FullestDisk is the used share of the fullest ledger disk, if the page has it.
	FullestDisk *float64
}

// Metrics reads the bookie's Prometheus page, which answers with the admin API off too.
func (c *BookieClient) Metrics(ctx context.Context, base string) (BookieMetrics, error) {
	var metrics BookieMetrics
	err := c.get(ctx, request{base: base, path: "/metrics", decode: metrics.decode, lines: []string{statusGauge, diskGauges}})
	return metrics, err
}

// decode picks two gauges out of some 2,000 lines. A full parser refuses real
// pages, which repeat TYPE lines, and would cost far more.
func (m *BookieMetrics) decode(page []byte) error {
	hasStatus := false
	for line := range bytes.Lines(page) {
		if !bytes.HasPrefix(line, []byte(statusGauge)) && !bytes.HasPrefix(line, []byte(diskGauges)) {
			continue
		}
		name, value, ok := parseSample(line)
		switch {
		case !ok:
		case string(name) == statusGauge && (value == 1 || value == 0 || value == -1):
			hasStatus, m.Registered, m.Writable = true, value >= 0, value == 1
		case bytes.HasSuffix(name, []byte("_usage")) && value >= 0 && value <= 100:
			if used := value / 100; m.FullestDisk == nil || used > *m.FullestDisk {
				m.FullestDisk = &used
			}
		}
	}
	if !hasStatus {
		return errors.New("the page has no bookie_SERVER_STATUS")
	}
	return nil
}

func parseSample(line []byte) (name []byte, value float64, ok bool) {
	end := bytes.IndexAny(line, "{ \t")
	if end < 0 {
		return nil, 0, false
	}
	rest := bytes.Fields(line[max(end, bytes.LastIndexByte(line, '}')+1):])
	if len(rest) == 0 {
		return nil, 0, false
	}
	value, err := strconv.ParseFloat(string(rest[0]), 64)
	return line[:end], value, err == nil
}
