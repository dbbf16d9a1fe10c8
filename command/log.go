package command

import (
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
)

// startLog obeys SKEP_LOG.
func startLog(stderr io.Writer) error {
	switch level := os.Getenv("SKEP_LOG"); strings.ToLower(strings.TrimSpace(level)) {
	case "", "off":
	case "debug":
		slog.SetDefault(slog.New(slog.NewTextHandler(stderr, &slog.HandlerOptions{Level: slog.LevelDebug})))
	default:
		return fmt.Errorf("SKEP_LOG is %q: set it to debug, or unset it", level)
	}
	return nil
}
