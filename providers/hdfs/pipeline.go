package hdfs

import (
	"net"
	"strconv"

	"skep/providers/transport"
)

// A NameNode hands out a dead DataNode for up to ten minutes, and the library
// gives a file up at the first one that it cannot reach.

// addBlock asks for a block on none of the DataNodes that were found dead.
func (w *writer) addBlock(request message) (message, error) {
	if request.has("previous") {
		w.previous = request.child("previous")
	} else if w.previous.Message != nil {
		request.with(fields{"previous": w.previous})
	}
	reply, err := w.namenodes.call(w.ctx, "addBlock", request.with(fields{"excludeNodes": w.dead}))
	if err == nil {
		w.lastBlock = reply.child("block")
	}
	return reply, err
}

// startBlock writes the first bytes of a block, on other DataNodes if need be.
func (w *writer) startBlock(data []byte) (int, error) {
	for {
		n, err := w.file.Write(data)
		if err == nil || w.transfer.refused() != nil || !w.findDead() {
			return n, err
		}
		if err := w.file.Abandon(); err != nil {
			return 0, err
		}
		if err := w.open(); err != nil {
			return 0, err
		}
	}
}

// findDead reports whether one of the last block's DataNodes takes no connection.
func (w *writer) findDead() (found bool) {
	hostField := "ipAddr"
	if w.namenodes.options.UseDatanodeHostname {
		hostField = "hostName"
	}
	for _, node := range w.lastBlock.list("locs") {
		id := node.child("id")
		if socket, err := transport.TCP(w.ctx, net.JoinHostPort(id.text(hostField), strconv.FormatUint(id.get("xferPort").Uint(), 10))); err == nil {
			_ = socket.Close()
		} else {
			w.dead, found = append(w.dead, node), true
		}
	}
	return found
}
