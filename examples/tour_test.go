package examples_test

import (
	"os/exec"
	"regexp"
	"slices"
	"testing"

	"skep/internal/skeptest"
)

// TestTours compares the lines of each tour that start with "Rows on".
func TestTours(t *testing.T) {
	const restored = "1,19.90 2,5.00 3,120.00"
	for example, want := range map[string][]string{
		"recovery": {"prod: " + restored, "standby: " + restored, "standby: " + restored + " 4,7.50",
			"prod: " + restored + " 4,7.50 6,-1.00 5,-1.00", "prod: " + restored + " 4,7.50"},
		"mirror": {"dr: 1,19.90", "dr: 1,-1.00", "dr: 1,19.90", "prod: 1,19.90 2,5.00"},
	} {
		t.Run(example, func(t *testing.T) {
			t.Parallel()
			skep := skeptest.New(t).Command()
			tour := exec.Command(example+"/tour.sh", skep.Path)
			tour.Env = skep.Env
			output, err := tour.CombinedOutput()
			var got []string
			for _, line := range regexp.MustCompile(`(?m)^Rows on (.*)`).FindAllStringSubmatch(string(output), -1) {
				got = append(got, line[1])
			}
			if err != nil || !slices.Equal(got, want) {
				t.Fatalf("%v\n%s", err, output)
			}
		})
	}
}
