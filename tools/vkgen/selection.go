package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// selection is the wanted part of a registry, and all that it holds by value.
type selection struct {
	*registry
	typeNames, commandNames, constantNames, extensionNames set
}

type set map[string]bool

func (s set) sorted() []string { return slices.Sorted(maps.Keys(s)) }

// scalars gives C's types in Go.
var scalars = map[string]string{
	"void": "byte", "char": "byte", "uint8_t": "byte", "uint32_t": "uint32", "uint64_t": "uint64", "int32_t": "int32", "int64_t": "int64",
	"size_t": "uintptr", "float": "float32", "double": "float64",
}

// choose takes C names, between which # starts a comment.
func (r *registry) choose(wanted string) (*selection, error) {
	s := &selection{r, set{}, set{}, set{}, set{}}
	for line := range strings.Lines(wanted) {
		line, _, _ = strings.Cut(line, "#")
		for _, name := range strings.Fields(line) {
			_, isConstant := r.constants[name]
			switch {
			case r.commands[name] != nil:
				s.addCommand(name)
			case r.types[name] != nil:
				s.addType(name)
			case r.extensions[name]:
				s.extensionNames[name] = true
			case isConstant:
				s.addConstant(name)
			default:
				return nil, fmt.Errorf("the registry has no %s", name)
			}
		}
	}
	return s, nil
}

func (s *selection) command(name string) *commandNode {
	c := s.commands[name]
	if c.Alias != "" {
		return s.commands[c.Alias]
	}
	return c
}

func (s *selection) addCommand(name string) {
	s.commandNames[name] = true
	c := s.command(name)
	s.addDeclarations(c.Parameters)
	for code := range strings.SplitSeq(c.Errors, ",") {
		s.addConstant(code)
	}
}

func (s *selection) addConstant(name string) {
	if c, exists := s.constants[name]; exists {
		s.constantNames[name] = true
		s.addType(c.typeName)
	}
}

func (s *selection) addType(name string) {
	name = flagsOf(name)
	if name == "" || scalars[name] != "" || s.typeNames[name] {
		return
	}
	s.typeNames[name] = true
	s.addDeclarations(s.types[name].Members)
}

func (s *selection) addDeclarations(list []declaration) {
	for _, d := range list {
		if d.stars() == 0 || !s.isStruct(d.Type) {
			s.addType(d.Type)
		}
		s.addConstant(d.Size)
		s.addConstant(d.Values)
	}
}

// flagsOf returns the type that holds a FlagBits enum's values. Go has one type for both.
func flagsOf(name string) string { return strings.Replace(name, "FlagBits", "Flags", 1) }

func (r *registry) isStruct(name string) bool {
	return r.types[name] != nil && r.types[name].Category == "struct"
}

// isExtensible reports whether a type starts with sType and pNext.
func (r *registry) isExtensible(name string) bool {
	return r.isStruct(name) && r.types[name].Members[0].Values != ""
}

// isAlwaysNull reports whether a declaration points to a struct that is not wanted.
func (s *selection) isAlwaysNull(d declaration) bool {
	return d.stars() > 0 && s.isStruct(d.Type) && !s.typeNames[d.Type]
}

// typeInGo turns VkQueueFlagBits into QueueFlags.
func typeInGo(name string) string {
	if scalar := scalars[name]; scalar != "" {
		return scalar
	}
	return strings.TrimPrefix(strings.TrimPrefix(flagsOf(name), "Vk"), "PFN_vk")
}

// constantInGo turns VK_SCOPE_SUBGROUP_KHR into ScopeSubgroupKHR.
func (r *registry) constantInGo(name string) string {
	words := strings.Split(strings.TrimPrefix(name, "VK_"), "_")
	for i, word := range words {
		if !slices.Contains(r.tags, word) {
			words[i] = capital(strings.ToLower(word))
		}
	}
	return strings.Join(words, "")
}

func capital(word string) string { return strings.ToUpper(word[:1]) + word[1:] }
