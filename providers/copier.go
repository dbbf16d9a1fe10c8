package providers

import "context"

// Copier hands a copy to an engine that runs on the cluster.
type Copier func(ctx context.Context, job CopyJob) error

// CopyJob makes parts of one folder appear at the same places below another.
// Files that are there already with the same bytes stay.
type CopyJob struct {
	From, To string
	// Paths are the parts, relative to From. "" is all of it.
	Paths []string
	// Skip is a regular expression for the names of files and folders to leave out.
	Skip string
	// Bandwidth is in bytes a second; 0 is no limit.
	Bandwidth int64
	// ConfDir has the site files of the cluster that does the work, or is empty.
	ConfDir string
}
