package storagetest

import (
	"errors"
	"testing"

	"skep/providers"
	"skep/providers/localfs"
)

func TestPowerCutIsAStorage(t *testing.T) {
	Run(t, NewPowerCut(localfs.New()), "file:"+t.TempDir()+"/root")
}

func TestPowerCutForgetsUnsyncedBytes(t *testing.T) {
	for want, cut := range map[string]func(*PowerCut) error{
		"synced":   (*PowerCut).Cut,
		"syncedlo": func(p *PowerCut) error { return p.CutTorn(func(unsynced int) int { return unsynced / 2 }) },
	} {
		disk := folder{t, localfs.New(), "file:" + t.TempDir()}
		p := NewPowerCut(disk.Storage)
		w, err := p.Create(t.Context(), disk.at("journal"), providers.CreateOptions{})
		disk.is(err, nil)
		_, err = w.Write([]byte("synced"))
		disk.is(errors.Join(err, w.Sync()), nil)
		_, err = w.Write([]byte("lost"))
		disk.is(errors.Join(err, cut(p)), nil)

		disk.is(w.Close(), ErrPowerCut)
		disk.is(p.Remove(t.Context(), disk.at("journal")), ErrPowerCut)
		disk.holds("journal", want)
	}
}
