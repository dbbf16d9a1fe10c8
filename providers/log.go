package providers

import (
	"log/slog"
	"time"
)

// LogCall records one call to a server at debug level. subject must hold no
// secret, so neither arguments nor the server's error text are logged.
func LogCall(server, call, subject string, start time.Time, err error) {
	slog.Debug(call, "server", server, "on", subject, "took", time.Since(start).Round(time.Microsecond), "ok", err == nil)
}
