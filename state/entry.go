package state

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"

	"skep/plan"
)

// entry is one line of a journal: its header, an intent, a step, an outcome, or its end.
type entry struct {
	Version int     `json:"version,omitempty"`
	Header  *header `json:"header,omitempty"`
	Intent  *Intent `json:"intent,omitempty"`

	ID      string      `json:"id,omitempty"`
	Step    int         `json:"step,omitempty"`
	Undoing bool        `json:"undoing,omitempty"`
	Outcome plan.Status `json:"outcome,omitempty"`
	Error   string      `json:"error,omitempty"`

	Complete bool `json:"complete,omitempty"`
}

type header struct {
	Lineage  string              `json:"lineage"`
	Clusters map[string]Identity `json:"clusters,omitempty"`
	Run      Run                 `json:"run"`
	Attempt  Attempt             `json:"attempt"`
	Records  []plan.RecordChange `json:"records,omitempty"`
}

// plainLimit is the longest entry that stays readable JSON. Longer ones, mostly
// lists of partitions, are compressed.
const plainLimit = 32 << 10

// encode returns a checksum, a space, the entry and a newline.
func (e *entry) encode() ([]byte, error) {
	body, err := json.Marshal(e)
	if err != nil {
		return nil, err
	}
	if len(body) > plainLimit {
		body = base64.StdEncoding.AppendEncode(nil, compressor().EncodeAll(body, nil))
	}
	return checksummed(body), nil
}

func checksummed(body []byte) []byte {
	return fmt.Appendf(nil, "%08x %s\n", crc32.ChecksumIEEE(body), body)
}

// decodeJournal returns the entries. A last line without its newline is one
// that a crash cut short; nothing was done on its word, so it is left out.
func decodeJournal(path string, data []byte, detail Detail) ([]*entry, error) {
	var entries []*entry
	for line := range bytes.Lines(data) {
		line, whole := bytes.CutSuffix(line, []byte("\n"))
		if !whole {
			break
		}
		e, err := decodeEntry(line, detail)
		if len(entries) == 0 {
			if err == nil && e.Header == nil {
				err = errors.New("it has no header")
			}
			if err := checkVersion(path, e.Version, err); err != nil {
				return nil, err
			}
		}
		if err != nil {
			return nil, damaged(path, fmt.Errorf("line %d: %w", len(entries)+1, err))
		}
		entries = append(entries, e)
	}
	return entries, nil
}

func decodeEntry(line []byte, detail Detail) (*entry, error) {
	var e entry
	sum, body, _ := bytes.Cut(line, []byte(" "))
	if string(sum) != fmt.Sprintf("%08x", crc32.ChecksumIEEE(body)) {
		return &e, errors.New("the checksum does not match")
	}
	if !bytes.HasPrefix(body, []byte("{")) {
		packed, err := base64.StdEncoding.AppendDecode(nil, body)
		if err != nil {
			return &e, err
		}
		if body, err = decompressor().DecodeAll(packed, nil); err != nil {
			return &e, err
		}
	}
	err := json.Unmarshal(detail.trim(body), &e)
	if err == nil && e.Intent != nil && e.Intent.Action == nil {
		err = errors.New("an intent has no action")
	}
	return &e, err
}
