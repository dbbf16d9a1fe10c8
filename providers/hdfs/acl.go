package hdfs

import (
	"context"

	library "github.com/colinmarc/hdfs/v2"
)

func hasACL(status *library.FileStatus) bool {
	const flag, hadoop2Bit = 1, 1 << 12
	return status.GetFlags()&flag != 0 || status.GetPermission().GetPerm()&hadoop2Bit != 0
}

// actions are by their bits in a mode.
var actions = [8]string{"NONE", "EXECUTE", "WRITE", "WRITE_EXECUTE", "READ", "READ_EXECUTE", "READ_WRITE", "PERM_ALL"}

// CopyACL makes no call about ACLs where neither file has one, since a NameNode may have them switched off.
func (s *Storage) CopyACL(ctx context.Context, from, to string) error {
	source, err := s.status(ctx, from)
	if err != nil {
		return err
	}
	mode := describe(from, source).Mode
	entry := func(kind string, shift int) message {
		return newMessage("hadoop.hdfs.AclEntryProto", fields{"type": kind, "scope": "ACCESS", "permissions": actions[mode>>shift&7]})
	}
	entries := []message{entry("USER", 6), entry("OTHER", 0)}
	if hasACL(source) {
		reply, err := s.call(ctx, "getAclStatus", "src", from, nil)
		if err != nil {
			return err
		}
		// The mode holds the mask in the place of the group, whose own entry is among these.
		entries = append(append(entries, entry("MASK", 3)), reply.child("result").list("entries")...)
	} else if target, err := s.status(ctx, to); err != nil || !hasACL(target) {
		return err
	} else {
		entries = append(entries, entry("GROUP", 3))
	}
	_, err = s.call(ctx, "setAcl", "src", to, fields{"aclSpec": entries})
	return err
}
