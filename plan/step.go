package plan

import (
	"slices"
	"time"

	"skep/internal/catalog"
)

// Deed is an action as it was carried out, with all that it takes to undo it.
type Deed struct {
	// ID is unique within a state.
	ID     string  `json:"id"`
	Action *Action `json:"action"`
	// Time separates the files that were there before from those that others wrote since.
	Time time.Time `json:"time"`
	// Remains are those of the dropped table, or of the dropped partitions.
	Remains *Remains `json:"remains,omitempty"`
	// Revoked are the grants that went with the dropped database.
	Revoked []catalog.Grant `json:"revoked,omitempty"`
	// Moves published content or put files back. Displaced made way for a restore.
	Moves     []Move   `json:"moves,omitempty"`
	Displaced []Move   `json:"displaced,omitempty"`
	Switches  []Switch `json:"switches,omitempty"`
	// Quarantine lists the folders that hold only what this deed put aside.
	Quarantine []string `json:"quarantine,omitempty"`
	// Left lists the folders with files that the table no longer reads, and that a rollback expects in place.
	Left    []string `json:"left,omitempty"`
	Summary []string `json:"summary,omitempty"`
	Steps   []Step   `json:"steps,omitempty"`
}

// Step is one call, or one batch of like calls. It can be repeated and reversed.
type Step struct {
	Database  *Swap[*catalog.Database]  `json:"database,omitempty"`
	Table     *Swap[*catalog.Table]     `json:"table,omitempty"`
	Directory *Swap[*catalog.Directory] `json:"directory,omitempty"`
	// Partitions are added (no From), dropped (no To), or altered in pairs.
	Partitions  *Swap[Partitions]           `json:"partitions,omitempty"`
	Constraints *Swap[[]catalog.Constraint] `json:"constraints,omitempty"`
	Statistics  *Swap[[]catalog.Statistics] `json:"statistics,omitempty"`
	// Grants are given. They need no reverse: they go with what they are on.
	Grants []catalog.Grant `json:"grants,omitempty"`
	// Of and Keys are the name and the partition keys of the table that the last four belong to.
	Of    catalog.Name     `json:"of,omitzero"`
	Keys  []catalog.Column `json:"keys,omitempty"`
	Moves []Move           `json:"moves,omitempty"`
	// Merge: the moves are of the table's own folders, and take along what jobs
	// write there meanwhile. With Keys, partitions that jobs have added follow too.
	Merge  bool    `json:"merge,omitempty"`
	Switch *Switch `json:"switch,omitempty"`
	// Undo follows the reverse: it brings back what went with a drop, or what jobs have put in a new folder.
	Undo []Step `json:"undo,omitempty"`
}

// Swap turns From into To. Nil is absent.
type Swap[T any] struct {
	From T `json:"from,omitzero"`
	To   T `json:"to,omitzero"`
}

func (s *Swap[T]) reverse() *Swap[T] {
	if s == nil {
		return nil
	}
	return &Swap[T]{s.To, s.From}
}

// Reverse returns the steps that undo s.
func (s Step) Reverse() []Step {
	r := Step{
		Database: s.Database.reverse(), Table: s.Table.reverse(), Directory: s.Directory.reverse(),
		Partitions: s.Partitions.reverse(), Constraints: s.Constraints.reverse(), Statistics: s.Statistics.reverse(),
		Of: s.Of, Keys: s.Keys, Moves: ReverseMoves(s.Moves), Merge: s.Merge,
	}
	if s.Switch != nil {
		r.Switch = new(s.Switch.Reverse())
	}
	return append([]Step{r}, s.Undo...)
}

// Reverse returns the switch that undoes s.
func (s Switch) Reverse() Switch {
	s.Revert = !s.Revert
	return s
}

// ReverseMoves returns the moves that undo these.
func ReverseMoves(moves []Move) []Move {
	var reversed []Move
	for _, move := range slices.Backward(moves) {
		reversed = append(reversed, move.Reverse())
	}
	return reversed
}

// RebaseMoves returns moves as they read once a folder has moved.
func RebaseMoves(moves []Move, folder *Move) []Move {
	if folder == nil {
		return moves
	}
	moves = slices.Clone(moves)
	for i, move := range moves {
		moves[i] = Move{catalog.Rebase(move.From, folder.From, folder.To), catalog.Rebase(move.To, folder.From, folder.To)}
	}
	return moves
}

// NetMoves joins each chain of moves into one and leaves out the round trips,
// as far as no move in between touches a folder above or below the chain.
func NetMoves(moves []Move) []Move {
	// A round trip that is left out may have stood in the way of another.
	for {
		net := joinMoves(moves)
		if len(net) == len(moves) {
			return net
		}
		moves = net
	}
}

func joinMoves(moves []Move) []Move {
	var net []Move
	arrived := map[string]int{} // where a move ends → its position
	// The last position at which a location, or anything below it, was moved from or to.
	last, lastBelow := map[string]int{}, map[string]int{}
	touchedAfter := func(location string, position int) bool {
		return lastBelow[catalog.CanonicalLocation(location)] > position ||
			slices.ContainsFunc(catalog.Ancestry(location), func(folder string) bool { return last[folder] > position })
	}
	for _, move := range moves {
		from := catalog.CanonicalLocation(move.From)
		position, chained := arrived[from]
		delete(arrived, from)
		if chained && !touchedAfter(move.From, position) && !touchedAfter(net[position].From, position) {
			start := net[position].From
			if catalog.SameLocation(start, move.To) {
				net[position] = Move{}
				continue
			} else if !catalog.Within(start, move.To) && !catalog.Within(move.To, start) {
				move.From, net[position] = start, Move{}
			}
		}
		for _, location := range []string{move.From, move.To} {
			ancestry := catalog.Ancestry(location)
			last[ancestry[0]] = len(net)
			for _, folder := range ancestry[1:] {
				lastBelow[folder] = len(net)
			}
		}
		arrived[catalog.CanonicalLocation(move.To)] = len(net)
		net = append(net, move)
	}
	return slices.DeleteFunc(net, func(move Move) bool { return move == Move{} })
}
