package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// source is a GLSL file, read for what SPIR-V does not keep: which file declares each constant, and how.
type source struct {
	path         string
	text         string
	includes     []*source
	declarations []declaration
}

// declaration is that of a specialization constant.
type declaration struct{ name, initial, comment string }

var (
	includeLine  = regexp.MustCompile(`(?m)^#include "(.+)"`)
	constantLine = regexp.MustCompile(`(?m)^layout\(constant_id = \d+\) const \w+ (\w+) = ([^;]+);(?: *// (.*))?`)
)

// sources holds each file that has been read, by its path.
type sources map[string]*source

func (all sources) read(path string) (*source, error) {
	if s := all[path]; s != nil {
		return s, nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	s := &source{path: path, text: string(text)}
	all[path] = s
	for _, match := range constantLine.FindAllStringSubmatch(s.text, -1) {
		s.declarations = append(s.declarations, declaration{name: match[1], initial: match[2], comment: match[3]})
	}
	for _, match := range includeLine.FindAllStringSubmatch(s.text, -1) {
		included, err := all.read(filepath.Join(filepath.Dir(path), match[1]))
		if err != nil {
			return nil, err
		}
		s.includes = append(s.includes, included)
	}
	return s, nil
}

// name returns the file's name without its folder and extension.
func (s *source) name() string {
	return strings.TrimSuffix(filepath.Base(s.path), filepath.Ext(s.path))
}

// tree returns the file and all that it includes.
func (s *source) tree() []*source {
	all := []*source{s}
	for _, included := range s.includes {
		all = append(all, included.tree()...)
	}
	return all
}

// requires reports whether the shader asks for a GLSL extension.
func (s *source) requires(extension string) bool {
	return slices.ContainsFunc(s.tree(), func(file *source) bool {
		return strings.Contains(file.text, "#extension "+extension+" : require")
	})
}

// uses reports whether the shader includes the file of that name.
func (s *source) uses(name string) bool {
	return slices.ContainsFunc(s.tree(), func(file *source) bool { return file.name() == name })
}
