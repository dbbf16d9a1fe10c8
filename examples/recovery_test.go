package examples_test

import (
	"os/exec"
	"regexp"
	"slices"
	"testing"

	"skep/internal/skeptest"
)

func TestRecoveryTour(t *testing.T) {
	t.Parallel()
	skep := skeptest.New(t).Command()
	tour := exec.Command("recovery/tour.sh", skep.Path)
	tour.Env = skep.Env
	output, err := tour.CombinedOutput()
	const restored = "1,19.90 2,5.00 3,120.00"
	want := []string{"Rows on prod: " + restored, "Rows on standby: " + restored, "Rows on standby: " + restored + " 4,7.50",
		"Rows on prod: " + restored + " 4,7.50 6,-1.00 5,-1.00", "Rows on prod: " + restored + " 4,7.50"}
	if err != nil || !slices.Equal(regexp.MustCompile(`(?m)^Rows on .*`).FindAllString(string(output), -1), want) {
		t.Fatalf("%v\n%s", err, output)
	}
}
