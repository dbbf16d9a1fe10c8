package command

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/zstd"

	"skep/config"
	"skep/plan"
)

// A plan file is the line "skep plan VERSION", the SHA-256 of the rest, and a savedPlan as JSON in zstd.
const (
	planFileMagic   = "skep plan "
	planFileVersion = 1
	// planFileLimit bounds the JSON. A plan that creates 50,000 tables has about a fortieth of it.
	planFileLimit = 4 << 30
)

// savedPlan is a plan with what it takes to load the same configuration again. It holds no secret.
type savedPlan struct {
	Plan *plan.Plan `json:"plan"`
	// Vars and Env set the variables that are not sensitive. Variable files are kept by name.
	Vars []config.Var `json:"vars,omitempty"`
	Env  []string     `json:"env,omitempty"`
	// Withheld are the sensitive variables that were set in one of those ways.
	Withheld []string `json:"withheld,omitempty"`
	// Destination is a digest of the clusters' and the state's addresses.
	Destination string `json:"destination"`
}

func encodePlanFile(saved savedPlan) ([]byte, error) {
	var body bytes.Buffer
	compressor, err := zstd.NewWriter(&body)
	if err != nil {
		return nil, err
	}
	if err := json.NewEncoder(compressor).Encode(saved); err != nil {
		return nil, err
	}
	if err := compressor.Close(); err != nil {
		return nil, err
	}
	sum := sha256.Sum256(body.Bytes())
	return append(fmt.Appendf(nil, "%s%d\n%s", planFileMagic, planFileVersion, sum[:]), body.Bytes()...), nil
}

func writePlanFile(path string, saved savedPlan) error {
	if ending := strings.ToLower(filepath.Ext(path)); ending == config.Suffix || ending == config.VarsSuffix {
		return fmt.Errorf("-out=%s would be read as configuration. Give it another ending, such as .plan.", path)
	}
	if info, err := os.Stat(path); err == nil && info.Size() > 0 && info.Mode().IsRegular() && !isPlanFile(path) {
		return fmt.Errorf("-out=%s would overwrite a file that is not a saved plan. Choose another name.", path)
	}
	data, err := encodePlanFile(saved)
	if err != nil {
		return err
	}
	return replaceFile(path, data, 0o600)
}

func isPlanFile(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := bufio.NewReader(file).Peek(len(planFileMagic))
	return string(start) == planFileMagic
}

func readPlanFile(path string) (savedPlan, error) {
	file, err := os.Open(path)
	if err != nil {
		return savedPlan{}, fmt.Errorf("cannot read the saved plan: %w", err)
	}
	defer file.Close()
	return decodePlanFile(path, file)
}

func decodePlanFile(name string, file io.Reader) (saved savedPlan, err error) {
	reader, version := bufio.NewReader(file), 0
	first, _ := reader.ReadSlice('\n')
	if _, err := fmt.Sscanf(string(first), planFileMagic+"%d\n", &version); err != nil {
		return saved, fmt.Errorf("%s is not a saved plan. skep plan -out=FILE writes one; for another folder's configuration, use -chdir.", name)
	}
	if version != planFileVersion {
		return saved, fmt.Errorf("%s has format %d, and this skep reads format %d. Plan again with this version.", name, version, planFileVersion)
	}
	rest, err := io.ReadAll(io.LimitReader(reader, planFileLimit))
	if err != nil {
		return saved, err
	}
	damaged := fmt.Errorf("%s is damaged or incomplete. Plan again.", name)
	if len(rest) < sha256.Size || [sha256.Size]byte(rest) != sha256.Sum256(rest[sha256.Size:]) {
		return saved, damaged
	}
	decompressor, err := zstd.NewReader(bytes.NewReader(rest[sha256.Size:]))
	if err != nil {
		return saved, err
	}
	defer decompressor.Close()
	decoder := json.NewDecoder(io.LimitReader(decompressor, planFileLimit))
	// A field that this version does not know may be a step that it would leave out.
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&saved); err != nil {
		return saved, fmt.Errorf("%s was saved by another version of skep (%w). Plan again with this version.", name, err)
	}
	if saved.Plan == nil {
		return saved, damaged
	}
	return saved, nil
}
