package main

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"regexp"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// readText reads a file, or for "" the standard input. It is in UTF-8, unless a byte order mark says UTF-16.
func readText(path string) (string, error) {
	in := os.Stdin
	if path != "" {
		var err error
		if in, err = os.Open(path); err != nil {
			return "", err
		}
		defer in.Close()
	}
	text, err := io.ReadAll(transform.NewReader(in, unicode.BOMOverride(transform.Nop)))
	// UTF-16 without a mark is often valid UTF-8, but then it is full of these.
	isBinary := bytes.ContainsFunc(text, func(r rune) bool { return r < '\a' })
	if err == nil && (isBinary || !utf8.Valid(text)) {
		err = fmt.Errorf("%s is not in UTF-8, nor in UTF-16 with a byte order mark", cmp.Or(path, "the input"))
	}
	return string(text), err
}

var lineEnd = regexp.MustCompile(`\r*\n|\r`)

// readLines keeps empty ones, so that row i belongs to line i.
func readLines(path string) ([]string, error) {
	text, err := readText(path)
	lines := lineEnd.Split(text, -1)
	if last := len(lines) - 1; lines[last] == "" {
		lines = lines[:last]
	}
	return lines, err
}
