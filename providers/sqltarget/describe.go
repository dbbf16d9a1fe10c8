package sqltarget

import (
	"context"
	"fmt"
	"strings"
)

func (t *Target) Describe(ctx context.Context) (string, error) {
	if t.absent() {
		return "does not exist yet", nil
	}
	conn, err := t.connect(ctx)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	if t.opened.About == "" {
		return "answers", nil
	}
	found, err := Query(ctx, conn, t.opened.About)
	if err != nil {
		return "", fmt.Errorf("ask %s about itself: %w", t.opened.Product, err)
	}
	version, user, mayCreate := found[0][0], found[0][1], found[0][2]
	facts := []string{"version " + version}
	if user != "" {
		facts = append(facts, "as "+user)
	}
	if verdict, known := map[string]string{"1": "may", "0": "may not"}[mayCreate]; known {
		facts = append(facts, verdict+" create tables in "+t.schema)
	}
	return strings.Join(facts, ", "), nil
}
