package main

import (
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/vktensor/vktensor/tensor"
	"github.com/vktensor/vktensor/tensor/tensorfile"
)

// splitOperand reads FILE or FILE:NAME. Either may hold colons, so the longest existing file wins.
func splitOperand(operand string) (path, name string) {
	for end := len(operand); end > 0; end = strings.LastIndexByte(operand[:end], ':') {
		if _, err := os.Stat(operand[:end]); err == nil {
			return operand[:end], strings.TrimPrefix(operand[end:], ":")
		}
	}
	return operand, ""
}

// openFileOf opens an operand's file, and returns the name in it, if one is given.
func openFileOf(operand string) (f *tensorfile.File, name string, err error) {
	if operand == "" {
		return nil, "", errors.New("an operand is empty; give FILE or FILE:NAME")
	}
	path, name := splitOperand(operand)
	f, err = tensorfile.Open(path)
	return f, name, err
}

// openOperand finds an operand's tensor. The caller closes the file.
func openOperand(operand string) (*tensorfile.File, tensorfile.Entry, error) {
	f, name, err := openFileOf(operand)
	if err != nil {
		return nil, tensorfile.Entry{}, err
	}
	entry, err := f.Find(name)
	if err != nil {
		return nil, entry, errors.Join(err, f.Close())
	}
	return f, entry, nil
}

func (j *job) load(cmd *cobra.Command, operand string, takesBlocks bool) (input, error) {
	f, entry, err := openOperand(operand)
	if err != nil {
		return input{}, err
	}
	defer f.Close()
	in := input{metadata: f.Metadata()}
	isStoredAs := func(format tensor.DType) bool { return strings.EqualFold(format.String(), entry.Stored) }
	if takesBlocks && slices.ContainsFunc(tensor.BlockTypes(), isStoredAs) {
		if in.blocks, err = loadBlocks(f, entry); err != nil || !j.verify {
			return in, err
		}
	}
	if in.host, err = f.Load(entry.Name); err == nil && entry.Narrows {
		cmd.PrintErrf("vkt: %s: loading %s as %v\n", operand, entry.Stored, entry.DType)
	}
	return in, err
}

func loadBlocks(f *tensorfile.File, entry tensorfile.Entry) (*blocks, error) {
	stored, format, err := f.Reader(entry.Name)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(stored)
	return &blocks{format, entry.Shape, data}, err
}
