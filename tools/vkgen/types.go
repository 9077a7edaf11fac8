package main

import (
	"fmt"
	"io"
	"strings"
)

func (s *selection) writeConstants(w io.Writer) {
	fmt.Fprintln(w, "const (")
	for _, name := range s.extensionNames.sorted() {
		fmt.Fprintf(w, "%s Extension = %q\n", s.constantInGo(name), name)
	}
	fmt.Fprintln(w, ")")
	for _, typeName := range append([]string{""}, s.typeNames.sorted()...) {
		if names := s.constantsOf(typeName); names != nil {
			fmt.Fprintln(w, "\nconst (")
			for _, name := range names {
				fmt.Fprintf(w, "%s %s = %d\n", s.constantInGo(name), typeInGo(typeName), s.constants[name].value)
			}
			fmt.Fprintln(w, ")")
		}
	}
	fmt.Fprintln(w, "\nvar resultNames = map[Result]string{")
	for _, name := range s.constantsOf("VkResult") {
		fmt.Fprintf(w, "%s: %q,\n", s.constantInGo(name), name)
	}
	fmt.Fprintln(w, "}")
}

func (s *selection) constantsOf(typeName string) (names []string) {
	for _, name := range s.constantNames.sorted() {
		if flagsOf(s.constants[name].typeName) == typeName {
			names = append(names, name)
		}
	}
	return names
}

func (s *selection) writeTypes(w io.Writer) {
	fmt.Fprint(w, "import (\n\"structs\"\n\"unsafe\"\n)\n\ntype (\n")
	for _, name := range s.typeNames.sorted() {
		if t := s.types[name]; t.Members == nil {
			fmt.Fprintln(w, typeInGo(name), underlying(t))
		}
	}
	fmt.Fprintln(w, ")")
	for _, name := range s.typeNames.sorted() {
		switch s.types[name].Category {
		case "struct":
			s.writeStruct(w, name)
		case "union":
			s.writeUnion(w, name)
		}
	}
}

func underlying(t *typeNode) string {
	switch {
	case t.Category == "enum":
		return "int32"
	case t.Category == "funcpointer" || t.Base == "VK_DEFINE_HANDLE":
		return "uintptr"
	case t.Base == "VkFlags":
		return "uint32"
	case t.Category == "basetype":
		return scalars[t.Base]
	}
	return "uint64" // a handle that is not dispatchable, or wide flags
}

func (s *selection) writeStruct(w io.Writer, name string) {
	members := s.types[name].Members
	fmt.Fprintf(w, "\ntype %s struct {\n_ structs.HostLayout\n", typeInGo(name))
	for _, m := range members {
		fmt.Fprintln(w, s.field(m))
	}
	fmt.Fprintln(w, "}")
	if !s.isExtensible(name) {
		return
	}
	fmt.Fprintf(w, "\nfunc (s *%s) stamp() *Header {\ns.sType = %s\n", typeInGo(name), s.constantInGo(members[0].Values))
	for _, m := range members {
		if m.stars() == 0 && s.isExtensible(m.Type) {
			fmt.Fprintf(w, "s.%s.stamp()\n", capital(m.Name))
		}
	}
	fmt.Fprintln(w, "return (*Header)(unsafe.Pointer(s))\n}")
}

func (s *selection) field(m declaration) string {
	switch {
	case m.Values != "":
		return "sType StructureType"
	case m.Name == "pNext":
		return "PNext Pinned[Header]"
	case s.isAlwaysNull(m):
		return "_ uintptr // " + m.Name
	}
	inGo := strings.Repeat("Pinned[", m.stars()) + typeInGo(m.Type) + strings.Repeat("]", m.stars())
	if size := m.arraySize(); size != "" {
		inGo = "[" + s.constantInGo(size) + "]" + inGo
	}
	return capital(m.Name) + " " + inGo
}

// writeUnion serves those of scalars, which Go can only read. The check against the headers notices any other.
func (s *selection) writeUnion(w io.Writer, name string) {
	fmt.Fprintf(w, "\ntype %s uint64\n", typeInGo(name))
	for _, m := range s.types[name].Members {
		fmt.Fprintf(w, "\nfunc (u *%s) %s() %s { return *(*%[3]s)(unsafe.Pointer(u)) }\n", typeInGo(name), capital(m.Name), typeInGo(m.Type))
	}
}
