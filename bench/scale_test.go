//go:build cluster

package bench

import (
	"fmt"
	"io"
	"net"
	"regexp"
	"strings"
	"testing"
	"time"
)

// BenchmarkScale times the commands on each shape, and on ten times as much of it.
func BenchmarkScale(b *testing.B) {
	for _, s := range shapes {
		b.Run(s.name, func(b *testing.B) {
			size := scaled(s.size)
			small, large := tour(b, s, size), tour(b, s, 10*size)
			fmt.Printf("%d and %d %s\n", size, 10*size, s.unit)
			for i, stop := range large {
				fmt.Printf("  %-28s %8.3f s %8.3f s %6.1f x %6d MiB\n", stop.name, small[i].time.Seconds(), stop.time.Seconds(),
					stop.time.Seconds()/small[i].time.Seconds(), stop.memory>>20)
			}
		})
	}
}

type stop struct {
	name string
	measure
}

// tour takes a warehouse from its creation to its end.
func tour(b *testing.B, s shape, size int) (stops []stop) {
	dir := b.TempDir()
	configuration := s.prepare(b, dir, size)
	declare := func(change string) {
		writeFile(b, dir, "main.hcl", strings.ReplaceAll(configuration, "CHANGE", change))
	}
	visit := func(name string, arguments ...string) { stops = append(stops, stop{name, skep(b, dir, arguments...)}) }
	dump := []string{"dump"}
	for _, match := range regexp.MustCompile(`(?m)^database "(\w+)"`).FindAllStringSubmatch(configuration, -1) {
		dump = append(dump, match[1])
	}

	declare("")
	visit("validate", "validate")
	visit("fmt", "fmt")
	visit("apply: create", "apply", "-auto-approve")
	visit("plan: no changes", "plan", "-detailed-exitcode")
	visit("dump", dump...)
	visit("checkpoint -data", "checkpoint", "-data", "start")
	if s.age != nil {
		s.age(b, dir, configuration, size)
	}
	declare(`column "added" { type = "string" }`)
	visit("plan: add a column", "plan", "-out=saved")
	visit("show -markdown", "show", "-markdown", "saved")
	visit("apply: add a column", "apply", "saved")
	visit("history", "history")
	visit("destroy", "destroy", "-auto-approve")
	visit("rollback: restore all", "rollback", "-auto-approve")
	visit("rollback -data to the start", "rollback", "-auto-approve", "-data", "-to=start")
	skep(b, dir, "destroy", "-auto-approve")
	skep(b, dir, "gc", "-auto-approve", "start")
	visit("gc", "gc", "-auto-approve", "-older-than=0s")
	return stops
}

// distant returns the address of a relay to a server that adds 5 ms to each round trip.
func distant(b *testing.B, address string) string {
	scheme, server, _ := strings.Cut(address, "://")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(b, err)
	b.Cleanup(func() { listener.Close() })
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			if upstream, err := net.Dial("tcp", server); err != nil {
				client.Close()
			} else {
				go delay(upstream, client)
				go delay(client, upstream)
			}
		}
	}()
	return scheme + "://" + listener.Addr().String()
}

func delay(to io.WriteCloser, from io.Reader) {
	type packet struct {
		data []byte
		due  time.Time
	}
	packets := make(chan packet, 1024)
	go func() {
		defer close(packets)
		buffer := make([]byte, 64<<10)
		for n, err := from.Read(buffer); err == nil; n, err = from.Read(buffer) {
			packets <- packet{append([]byte(nil), buffer[:n]...), time.Now().Add(2500 * time.Microsecond)}
		}
	}()
	for p := range packets {
		time.Sleep(time.Until(p.due))
		_, _ = to.Write(p.data) // the other direction ends on its own
	}
	to.Close()
}
