package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
)

// level says what a command is looked up through, and names the Go struct that holds such commands.
type level string

const (
	globalLevel   level = "Global"
	instanceLevel level = "Instance"
	deviceLevel   level = "Device"
)

func levelOf(c *commandNode) level {
	switch c.Parameters[0].Type {
	case "VkInstance", "VkPhysicalDevice":
		return instanceLevel
	case "VkDevice", "VkQueue", "VkCommandBuffer":
		return deviceLevel
	}
	return globalLevel
}

func (s *selection) writeCommands(w io.Writer) error {
	fmt.Fprintln(w, `import "unsafe"`)
	for _, l := range []level{globalLevel, instanceLevel, deviceLevel} {
		names := slices.DeleteFunc(s.commandNames.sorted(), func(name string) bool { return levelOf(s.command(name)) != l })
		fmt.Fprintf(w, "\ntype %sCalls struct {\n", l)
		for _, name := range names {
			fmt.Fprintln(w, name, "uintptr")
		}
		fmt.Fprintf(w, "}\n\nfunc (c *%sCalls) entries() []entry {\nreturn []entry{\n", l)
		for _, name := range names {
			isCore := !slices.ContainsFunc(s.tags, func(tag string) bool { return strings.HasSuffix(name, tag) })
			fmt.Fprintf(w, "{%q, &c.%[1]s, %t},\n", name, isCore)
		}
		fmt.Fprintln(w, "}\n}")
		for _, name := range names {
			if err := s.writeCommand(w, l, name); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	return nil
}

func (s *selection) writeCommand(w io.Writer, l level, name string) error {
	c := s.command(name)
	if err := s.checkPassable(c); err != nil {
		return err
	}
	var parameters, arguments []string
	for _, p := range c.Parameters {
		parameter, argument := s.pass(c, p)
		arguments = append(arguments, argument)
		if parameter != "" {
			parameters = append(parameters, p.Name+" "+parameter)
		}
	}
	result, ending := "", ""
	if c.Proto.Type == "VkResult" {
		result, ending = "Result", "return "
	}
	fmt.Fprintf(w, "\nfunc (c *%sCalls) %s(%s) %s {\n", l, strings.TrimPrefix(name, "vk"), strings.Join(parameters, ", "), result)
	fmt.Fprintf(w, "f := newFrame()\n%sf.call(c.%s, %s)\n}\n", ending, name, strings.Join(arguments, ", "))
	return nil
}

// pass returns a parameter's type in Go, or "" if the caller need not give it, and the argument that the driver gets.
func (s *selection) pass(c *commandNode, p declaration) (parameter, argument string) {
	inGo := typeInGo(p.Type)
	counted := slices.IndexFunc(c.Parameters, func(array declaration) bool { return array.Len == p.Name })
	switch {
	case s.isAlwaysNull(p), p.Len == "null-terminated": // the one string is a layer's name
		return "", "0"
	case p.stars() == 0 && counted >= 0:
		if array := c.Parameters[counted]; !s.isAlwaysNull(array) {
			return "", "uintptr(len(" + array.Name + "))"
		}
		return "", "0"
	case p.stars() == 0:
		return inGo, "uintptr(" + p.Name + ")"
	case p.stars() == 2:
		return "*unsafe.Pointer", "passOne(f, " + p.Name + ")"
	case p.Len != "":
		return "[]" + inGo, "passAll(f, " + p.Name + ")"
	}
	return "*" + inGo, "passOne(f, " + p.Name + ")"
}

// checkPassable refuses a command that cannot be called with each argument in a word of its own.
func (s *selection) checkPassable(c *commandNode) error {
	const inRegisters = 8 // on Apple's arm64, which packs the rest by their sizes
	isNarrow := func(p declaration) bool {
		inGo := cmp.Or(scalars[p.Type], underlying(s.types[flagsOf(p.Type)]))
		return p.stars() == 0 && strings.HasSuffix(inGo, "32")
	}
	for i, p := range c.Parameters {
		if p.stars() == 0 && (strings.HasPrefix(scalars[p.Type], "float") || s.isStruct(p.Type)) {
			return fmt.Errorf("%s is not an integer or a pointer", p.Name)
		}
		if i > inRegisters && isNarrow(p) && isNarrow(c.Parameters[i-1]) {
			return fmt.Errorf("%s would share a word of the stack", p.Name)
		}
	}
	return nil
}
