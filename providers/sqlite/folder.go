package sqlite

import (
	"context"
	"database/sql/driver"
	"fmt"
	"os"
	"path/filepath"
)

// inFolder makes the file's folder, and names the file in errors, which SQLite does not.
type inFolder struct {
	driver.Connector
	path string
}

func (f inFolder) Connect(ctx context.Context) (driver.Conn, error) {
	if err := os.MkdirAll(filepath.Dir(f.path), 0o777); err != nil {
		return nil, err
	}
	conn, err := f.Connector.Connect(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.path, err)
	}
	return conn, nil
}
