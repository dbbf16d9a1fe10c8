// Package hdfs is one HDFS file system as a providers.Storage.
//
// Files are written and streamed through github.com/colinmarc/hdfs. Calls to the
// NameNode are made here, because that library's rename always overwrites, its
// requests go out unencrypted under RPC privacy, and it makes one call at a time.
package hdfs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	library "github.com/colinmarc/hdfs/v2"

	"skep/internal/catalog"
	"skep/providers"
)

// Storage serves the locations of one authority.
type Storage struct {
	options    Options
	filesystem string
	namenodes  *namenodes
	datanodes  *datanodes
	defaults   atomic.Pointer[message]
	web        func() (*http.Client, error)
}

// New returns a file system that connects when first used.
func New(options Options) *Storage {
	s := &Storage{options: options, filesystem: catalog.Location{Scheme: "hdfs", Authority: options.Authority}.Filesystem()}
	s.namenodes = newNamenodes(&s.options)
	s.datanodes = &datanodes{useHostname: options.UseDatanodeHostname, failed: map[string]bool{}}
	s.web = sync.OnceValues(s.newWebClient)
	return s
}

// Close ends the connections.
func (s *Storage) Close() error {
	s.namenodes.close()
	s.datanodes.close()
	return nil
}

func (s *Storage) pathOf(location string) (string, error) {
	l := catalog.ParseLocation(location)
	if l.Filesystem() != s.filesystem {
		return "", fmt.Errorf("%s: %w", location, providers.ErrUnreachable)
	}
	return l.Path, nil
}

// call makes a call whose field called key is the path of location.
func (s *Storage) call(ctx context.Context, name, key, location string, values fields) (message, error) {
	path, err := s.pathOf(location)
	if err != nil {
		return message{}, err
	}
	reply, err := s.namenodes.call(ctx, name, newRequest(name, values).with(fields{key: path}))
	if err != nil {
		return message{}, fmt.Errorf("%s: %w", location, err)
	}
	return reply, nil
}

func notFound(location string) error { return fmt.Errorf("%s: %w", location, providers.ErrNotFound) }

const (
	stickyBit = 0o1000

	allowsSnapshots = 8
)

func status(m message) *library.FileStatus { return m.Interface().(*library.FileStatus) }

func describe(location string, status *library.FileStatus) providers.FileInfo {
	const directory = 1
	info := providers.FileInfo{
		Location:        location,
		Size:            int64(status.GetLength()),
		IsDir:           status.GetFileType() == directory,
		Mode:            fs.FileMode(status.GetPermission().GetPerm()) & fs.ModePerm,
		Modified:        time.UnixMilli(int64(status.GetModificationTime())),
		Owner:           status.GetOwner(),
		Group:           status.GetGroup(),
		ID:              status.GetFileId(),
		BlockSize:       int64(status.GetBlocksize()),
		AllowsSnapshots: status.GetFlags()&allowsSnapshots != 0,
		IsOpen:          status.GetLocations().GetUnderConstruction(),
	}
	if status.GetPermission().GetPerm()&stickyBit != 0 {
		info.Mode |= fs.ModeSticky
	}
	return info
}

func (s *Storage) status(ctx context.Context, location string) (*library.FileStatus, error) {
	reply, err := s.call(ctx, "getFileInfo", "src", location, nil)
	if err != nil {
		return nil, err
	}
	if !reply.has("fs") {
		return nil, notFound(location)
	}
	return status(reply.child("fs")), nil
}

func (s *Storage) Stat(ctx context.Context, location string) (providers.FileInfo, error) {
	status, err := s.status(ctx, location)
	if err != nil {
		return providers.FileInfo{}, err
	}
	return describe(catalog.Join(location), status), nil
}

func (s *Storage) List(ctx context.Context, location string) ([]providers.FileInfo, error) {
	return s.list(ctx, location, false)
}

// ListOpen asks for each file's blocks, which alone tell any user that it is open.
func (s *Storage) ListOpen(ctx context.Context, location string) ([]providers.FileInfo, error) {
	return s.list(ctx, location, true)
}

func (s *Storage) list(ctx context.Context, location string, withBlocks bool) ([]providers.FileInfo, error) {
	var entries []providers.FileInfo
	folder := strings.TrimSuffix(catalog.Join(location), "/") + "/"
	for last := []byte{}; ; {
		reply, err := s.call(ctx, "getListing", "src", location, fields{"startAfter": last, "needLocation": withBlocks})
		if err != nil {
			return nil, err
		}
		if !reply.has("dirList") {
			return nil, notFound(location)
		}
		page := reply.child("dirList").list("partialListing")
		for _, entry := range page {
			if last = status(entry).GetPath(); len(last) == 0 {
				return nil, fmt.Errorf("%s is a file, not a folder", location)
			}
			entries = append(entries, describe(folder+string(last), status(entry)))
		}
		if len(page) == 0 || reply.child("dirList").get("remainingEntries").Uint() == 0 {
			// The NameNode's order is that of signed bytes.
			slices.SortFunc(entries, func(a, b providers.FileInfo) int { return strings.Compare(a.Location, b.Location) })
			return entries, nil
		}
	}
}

// Zone is that of the folder above location, since a zone's own root moves with its zone.
func (s *Storage) Zone(ctx context.Context, location string) (string, error) {
	l := catalog.ParseLocation(catalog.Parent(location))
	reply, err := s.call(ctx, "getEZForPath", "src", l.String(), nil)
	switch {
	case (errors.Is(err, providers.ErrNotFound) || errors.Is(err, providers.ErrPermission)) && l.Path != "/":
		// A folder that may be crossed but not read hides its zone. Guessing
		// that of its parent is safe: the NameNode refuses a move between zones.
		return s.Zone(ctx, l.String())
	case err != nil:
		return "", err
	case reply.has("zone"):
		l.Path = reply.child("zone").text("path")
	default:
		l.Path = "/"
	}
	return l.String(), nil
}

func (s *Storage) User(_ context.Context, location string) (string, error) {
	if _, err := s.pathOf(location); err != nil || s.options.Kerberos == nil {
		return s.options.User, err
	}
	principal, err := s.options.Kerberos.Name()
	if err != nil {
		return "", err
	}
	return shortName(principal, s.options.NameRules), nil
}

// serverDefaults returns the reply to getServerDefaults, which is asked for once.
func (s *Storage) serverDefaults(ctx context.Context) (message, error) {
	if known := s.defaults.Load(); known != nil {
		return *known, nil
	}
	reply, err := s.namenodes.call(ctx, "getServerDefaults", newRequest("getServerDefaults", nil))
	if err == nil {
		s.defaults.Store(&reply)
	}
	return reply, err
}
