package config

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"
)

// ReadFile reads a file as it is, unless it is past the limit on size.
func ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > maxFileSize {
		return nil, fileTooLarge(path)
	}
	return ReadAll(path, file)
}

// ReadAll is ReadFile for a stream.
func ReadAll(name string, stream io.Reader) ([]byte, error) {
	src, err := io.ReadAll(io.LimitReader(stream, maxFileSize+1))
	if len(src) > maxFileSize {
		return nil, fileTooLarge(name)
	}
	return src, err
}

func fileTooLarge(path string) error {
	return fmt.Errorf("%s is larger than the limit of %d MiB: split it", filepath.Base(path), maxFileSize>>20)
}

// readText reads a file as if it had been saved without a BOM and with LF.
func readText(path string) ([]byte, error) {
	src, err := ReadFile(path)
	if err == nil {
		err = checkText(path, src)
	}
	if err != nil {
		return nil, err
	}
	return cleanText(src), nil
}

// checkText takes a NUL at the start for UTF-16 without a BOM.
func checkText(path string, src []byte) error {
	if !utf8.Valid(src) || bytes.ContainsFunc(src, isShield) || bytes.IndexByte(src[:min(len(src), 2)], 0) >= 0 {
		return fmt.Errorf("%s is not UTF-8 text: save it in that encoding", filepath.Base(path))
	}
	return nil
}

// cleanText also ends lines at a lone CR, or a comment would swallow the blocks after it.
func cleanText(src []byte) []byte {
	src = bytes.ReplaceAll(bytes.TrimPrefix(src, []byte("\ufeff")), []byte("\r\n"), []byte("\n"))
	if bytes.ContainsRune(src, '\r') {
		return bytes.ReplaceAll(src, []byte("\r"), []byte("\n"))
	}
	return src
}

// savedLike gives text the BOM and the line endings of the original.
func savedLike(original []byte, text string) []byte {
	if bytes.Contains(original, []byte("\r\n")) {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	if bytes.HasPrefix(original, []byte("\ufeff")) {
		text = "\ufeff" + text
	}
	return []byte(text)
}
