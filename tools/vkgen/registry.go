package main

import (
	"encoding/xml"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// registry is vk.xml, by C names.
type registry struct {
	types      map[string]*typeNode
	commands   map[string]*commandNode
	constants  map[string]enumerant
	extensions map[string]bool
	tags       []string // the authors' suffixes, such as KHR
}

// variant says which APIs a node is for. Vulkan SC has its own copies of some.
type variant struct {
	API string `xml:"api,attr"`
}

func (v variant) isForeign() bool {
	return v.API != "" && !slices.Contains(strings.Split(v.API, ","), "vulkan")
}

type typeNode struct {
	variant
	Category  string        `xml:"category,attr"`
	Name      string        `xml:"name,attr"`
	InnerName string        `xml:"name"`
	ProtoName string        `xml:"proto>name"` // of a function pointer
	Base      string        `xml:"type"`       // of a typedef, or the macro of a handle
	Members   []declaration `xml:"member"`
}

// declaration is a struct's member, or a command's parameter.
type declaration struct {
	variant
	Name   string `xml:"name"`
	Type   string `xml:"type"`
	Len    string `xml:"len,attr"`
	Values string `xml:"values,attr"` // of an sType
	Size   string `xml:"enum"`        // the constant that sizes an array
	Text   string `xml:",chardata"`   // the qualifiers, stars and brackets
}

func (d declaration) stars() int { return strings.Count(d.Text, "*") }

var brackets = regexp.MustCompile(`\[(\d*)\]`)

// arraySize returns a number or a constant's name, or "" for no array.
func (d declaration) arraySize() string {
	if found := brackets.FindStringSubmatch(d.Text); found != nil {
		return found[1] + d.Size
	}
	return ""
}

type commandNode struct {
	variant
	Name       string        `xml:"name,attr"`
	Alias      string        `xml:"alias,attr"`
	Errors     string        `xml:"errorcodes,attr"`
	Proto      declaration   `xml:"proto"`
	Parameters []declaration `xml:"param"`
}

type enumNode struct {
	variant
	Name      string `xml:"name,attr"`
	Extends   string `xml:"extends,attr"`
	Value     string `xml:"value,attr"`
	Bit       *int   `xml:"bitpos,attr"`
	Offset    *int64 `xml:"offset,attr"`
	Extension int64  `xml:"extnumber,attr"`
	Direction string `xml:"dir,attr"`
}

// enumerant is a named constant. A plain number has no type.
type enumerant struct {
	typeName string
	value    int64
}

type additions struct {
	Enums []enumNode `xml:"require>enum"`
}

type extensionNode struct {
	additions
	Name   string `xml:"name,attr"`
	Number int64  `xml:"number,attr"`
}

func readRegistry(path string) (*registry, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var file struct {
		Tags []struct {
			Name string `xml:"name,attr"`
		} `xml:"tags>tag"`
		Types  []*typeNode `xml:"types>type"`
		Groups []struct {
			Name  string     `xml:"name,attr"`
			Kind  string     `xml:"type,attr"`
			Enums []enumNode `xml:"enum"`
		} `xml:"enums"`
		Commands   []*commandNode  `xml:"commands>command"`
		Versions   []additions     `xml:"feature"`
		Extensions []extensionNode `xml:"extensions>extension"`
	}
	if err := xml.Unmarshal(data, &file); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	r := &registry{types: map[string]*typeNode{}, commands: map[string]*commandNode{}, constants: map[string]enumerant{}, extensions: map[string]bool{}}
	for _, tag := range file.Tags {
		r.tags = append(r.tags, tag.Name)
	}
	for _, t := range slices.DeleteFunc(file.Types, (*typeNode).isForeign) {
		t.Members = slices.DeleteFunc(t.Members, declaration.isForeign)
		r.types[t.Name+t.InnerName+t.ProtoName] = t
	}
	for _, c := range slices.DeleteFunc(file.Commands, (*commandNode).isForeign) {
		c.Parameters = slices.DeleteFunc(c.Parameters, declaration.isForeign)
		r.commands[c.Name+c.Proto.Name] = c
	}
	for _, group := range file.Groups {
		for _, e := range group.Enums {
			if group.Kind != "constants" {
				e.Extends = group.Name
			}
			r.addConstant(e, 0)
		}
	}
	for _, version := range file.Versions {
		for _, e := range version.Enums {
			r.addConstant(e, 0)
		}
	}
	for _, extension := range file.Extensions {
		r.extensions[extension.Name] = true
		for _, e := range extension.Enums {
			r.addConstant(e, extension.Number)
		}
	}
	return r, nil
}

// addConstant leaves out aliases, references, and values that are not integers.
func (r *registry) addConstant(e enumNode, extension int64) {
	const firstOfExtensions, perExtension = 1_000_000_000, 1000
	value, err := strconv.ParseInt(e.Value, 0, 64)
	switch {
	case e.Bit != nil:
		value = 1 << *e.Bit
	case e.Offset != nil:
		if e.Extension != 0 {
			extension = e.Extension
		}
		value = firstOfExtensions + (extension-1)*perExtension + *e.Offset
		if e.Direction == "-" {
			value = -value
		}
	case err != nil:
		return
	}
	if !e.isForeign() {
		r.constants[e.Name] = enumerant{e.Extends, value}
	}
}
