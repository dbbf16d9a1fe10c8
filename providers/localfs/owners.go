package localfs

import (
	"os/user"
	"strconv"
	"sync"
)

// An id without a name goes by its number, as in ls.

func (s *Storage) userName(uid uint32) string {
	return cachedName(&s.users, uid, func(id string) string {
		if found, err := user.LookupId(id); err == nil {
			return found.Username
		}
		return id
	})
}

func (s *Storage) groupName(gid uint32) string {
	return cachedName(&s.groups, gid, func(id string) string {
		if found, err := user.LookupGroupId(id); err == nil {
			return found.Name
		}
		return id
	})
}

func cachedName(cache *sync.Map, id uint32, lookUp func(id string) string) string {
	name, ok := cache.Load(id)
	if !ok {
		name = lookUp(strconv.FormatUint(uint64(id), 10))
		cache.Store(id, name)
	}
	return name.(string)
}

// ids returns the arguments of chown, where -1 changes nothing.
func ids(owner, group string) (uid, gid int, err error) {
	if uid, err = strconv.Atoi(owner); owner == "" {
		uid = -1
	} else if err != nil {
		found, err := user.Lookup(owner)
		if err != nil {
			return 0, 0, err
		}
		uid, _ = strconv.Atoi(found.Uid)
	}
	if gid, err = strconv.Atoi(group); group == "" {
		gid = -1
	} else if err != nil {
		found, err := user.LookupGroup(group)
		if err != nil {
			return 0, 0, err
		}
		gid, _ = strconv.Atoi(found.Gid)
	}
	return uid, gid, nil
}
