package providers

import (
	"log/slog"
	"time"
)

// LogCall records one call to a server at debug level. subject must hold no
// secret, so neither arguments nor the server's error text are logged.
func LogCall(server, call, subject string, start time.Time, err error) {
	details := []any{"server", server, "took", time.Since(start).Round(time.Microsecond)}
	if subject != "" {
		details = append(details, "on", subject)
	}
	if err != nil {
		details = append(details, "failed", true)
	}
	slog.Debug(call, details...)
}
