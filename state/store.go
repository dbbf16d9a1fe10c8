package state

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"

	"skep/internal/catalog"
	"skep/plan"
	"skep/providers"
)

// keptStates is how many state files stay, for readers without the lock and for repairs.
const keptStates = 3

// Store is a state folder.
type Store struct {
	storage providers.Storage
	folder  string
	// fileMode follows the folder's mode, so that a team can share it.
	fileMode fs.FileMode
	lock     *lock
}

// NewStore does no I/O. The folder is made by the first Lock.
func NewStore(storage providers.Storage, folder string) *Store {
	return &Store{storage: storage, folder: folder}
}

type stateFile struct {
	Version  int                 `json:"version"`
	Lineage  string              `json:"lineage"`
	Clusters map[string]Identity `json:"clusters"`
	Runs     []Run               `json:"runs"`
	Open     []*Intent           `json:"open,omitempty"`
	Objects  []*plan.Record      `json:"objects"`
}

func (s *Store) path(elements ...string) string { return catalog.Join(s.folder, elements...) }

func (s *Store) statePath(serial int) string { return s.path("state", strconv.Itoa(serial)+".json") }

// Load reads the state and plays the journals that it does not include yet. It writes nothing.
func (s *Store) Load(ctx context.Context) (*State, error) {
	state := &State{Clusters: map[string]Identity{}, Applied: plan.Applied{}}
	serials, err := s.numbers(ctx, "state", ".json")
	if err != nil {
		return nil, err
	}
	if len(serials) > 0 {
		if err := s.read(ctx, state, slices.Max(serials)); err != nil {
			return nil, err
		}
	}
	return state, s.playJournals(ctx, state)
}

func (s *Store) read(ctx context.Context, state *State, serial int) error {
	path := s.statePath(serial)
	data, err := providers.ReadFile(ctx, s.storage, path)
	if err != nil {
		return err
	}
	var file stateFile
	err = json.Unmarshal(data, &file)
	if err := checkVersion(path, file.Version, err); err != nil {
		return err
	}
	state.serial, state.Lineage, state.Runs, state.Open = serial, file.Lineage, file.Runs, file.Open
	maps.Copy(state.Clusters, file.Clusters)
	if file.Objects == nil || slices.Contains(file.Objects, nil) || slices.Contains(file.Open, nil) ||
		slices.ContainsFunc(file.Runs, func(run Run) bool { return len(run.Attempts) == 0 }) {
		return damaged(path, errors.New("its objects or runs are incomplete"))
	}
	for _, record := range file.Objects {
		state.Applied[record.Key] = record
	}
	return nil
}

func checkVersion(path string, version int, readErr error) error {
	switch {
	case version > FormatVersion:
		return fmt.Errorf("%s has format version %d, and this skep reads up to %d: upgrade skep", path, version, FormatVersion)
	case readErr == nil && version < 1:
		return damaged(path, errors.New("it has no format version"))
	case readErr != nil:
		return damaged(path, readErr)
	}
	return nil
}

func damaged(path string, cause error) error {
	way := "restore it from a backup"
	if strings.HasSuffix(path, ".json") {
		way += ", or move it out of the folder so that skep starts from the state file before it and plays the journals"
	}
	return fmt.Errorf("%s is damaged (%w): %s", path, cause, way)
}

// Save writes the next state file. It fails if another run has written one since Load.
func (s *Store) Save(ctx context.Context, state *State) error {
	state.Lineage = cmp.Or(state.Lineage, newLineage())
	objects := slices.SortedFunc(maps.Values(state.Applied), func(a, b *plan.Record) int { return a.Key.Compare(b.Key) })
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "\t")
	if err := encoder.Encode(stateFile{FormatVersion, state.Lineage, state.Clusters, state.Runs, state.Open, append([]*plan.Record{}, objects...)}); err != nil {
		return err
	}
	if err := s.publish(ctx, s.statePath(state.serial+1), data.Bytes()); err != nil {
		return err
	}
	state.serial, state.Unsaved = state.serial+1, false
	if old := state.serial - keptStates; old > 0 {
		_ = s.storage.Remove(ctx, s.statePath(old)) // only takes space if it stays
	}
	return nil
}

func newLineage() string { return strings.ToLower(rand.Text()) }

// publish makes a whole file appear under a name that no other run has used.
func (s *Store) publish(ctx context.Context, path string, data []byte) error {
	draft := catalog.Join(catalog.Parent(path), "."+rand.Text())
	err := providers.WriteFile(ctx, s.storage, draft, data, providers.CreateOptions{Mode: s.fileMode})
	if err == nil {
		err = s.confirmLock(ctx)
	}
	if err == nil {
		err = s.storage.Move(ctx, draft, path)
	}
	if err == nil {
		return nil
	}
	_ = s.storage.Remove(ctx, draft) // the first error says more
	if errors.Is(err, providers.ErrExists) {
		return fmt.Errorf("another run has written %s: %w", path, ErrLockLost)
	}
	return fmt.Errorf("writing %s: %w", path, err)
}

// names lists a subfolder without drafts. A missing one is empty.
func (s *Store) names(ctx context.Context, folder string) ([]string, error) {
	entries, err := s.storage.List(ctx, s.path(folder))
	if err != nil && !errors.Is(err, providers.ErrNotFound) {
		return nil, fmt.Errorf("reading the state: %w", err)
	}
	var names []string
	for _, entry := range entries {
		if name := catalog.Base(entry.Location); !catalog.IsHidden(name) {
			names = append(names, name)
		}
	}
	return names, nil
}

func (s *Store) numbers(ctx context.Context, folder, suffix string) ([]int, error) {
	names, err := s.names(ctx, folder)
	var numbers []int
	for _, name := range names {
		if number, err := strconv.Atoi(strings.TrimSuffix(name, suffix)); err == nil {
			numbers = append(numbers, number)
		}
	}
	return numbers, err
}

func (s *Store) makeFolders(ctx context.Context) error {
	if err := s.storage.MkdirAll(ctx, s.folder, 0o755); err != nil {
		return err
	}
	info, err := s.storage.Stat(ctx, s.folder)
	if err != nil {
		return err
	}
	s.fileMode = info.Mode & 0o666
	for _, folder := range []string{"state", "checkpoints", "runs", "lock"} {
		if err := s.storage.MkdirAll(ctx, s.path(folder), info.Mode.Perm()); err != nil {
			return err
		}
	}
	return nil
}
