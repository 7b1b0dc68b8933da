package conffile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// MaxSize is the largest file that is read. A whole rendered chart fits.
const MaxSize = 8 << 20

const bom = "\ufeff"

// ReadAll reads up to MaxSize, and no further if there is more.
func ReadAll(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxSize+1))
	if err == nil && len(data) > MaxSize {
		return nil, fmt.Errorf("larger than %d MiB, which no settings file is", MaxSize>>20)
	}
	return data, err
}

// ReadText reads a small text file, whatever its line ends, and in UTF-16 too.
func ReadText(r io.Reader) (string, error) {
	data, err := ReadAll(r)
	if err != nil {
		return "", err
	}
	text, _, err := decode(data)
	return strings.TrimPrefix(text, bom), err
}

// decode gives text with \n for every line end. It keeps a UTF-8 byte-order mark
// and invalid UTF-8, because what Java makes of them matters.
func decode(data []byte) (text string, utf16 bool, err error) {
	if order, ok := utf16Order(data); ok {
		utf16 = true
		if data, err = unicode.UTF16(order, unicode.UseBOM).NewDecoder().Bytes(data); err != nil {
			return "", false, fmt.Errorf("broken UTF-16: %w", err)
		}
	}
	if bytes.IndexByte(data, 0) >= 0 {
		return "", false, errors.New("not a text file: it holds NUL bytes; if it is compressed, unpack it first")
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	if strings.TrimSpace(strings.TrimPrefix(text, bom)) == "" {
		return "", false, errors.New("the file is empty")
	}
	return text, utf16, nil
}

// utf16Order goes by the byte-order mark, or else by two ASCII characters at the start.
func utf16Order(data []byte) (unicode.Endianness, bool) {
	zeros := func(at int) bool {
		return len(data) >= 4 && data[at] == 0 && data[at+2] == 0 && data[1-at] != 0 && data[3-at] != 0
	}
	switch {
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}) || zeros(1):
		return unicode.LittleEndian, true
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}) || zeros(0):
		return unicode.BigEndian, true
	default:
		return unicode.LittleEndian, false
	}
}
