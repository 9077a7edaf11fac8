package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/vktensor/vktensor/internal/atomicfile"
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

func load(cmd *cobra.Command, operand string) (*tensor.Array, error) {
	path, name := splitOperand(operand)
	f, err := tensorfile.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	a, err := f.Load(name)
	if err != nil {
		return nil, err
	}
	if entry, _ := f.Find(name); entry.Narrows { // Load has found it
		cmd.PrintErrf("vkt: %s: loading %s as %v\n", operand, entry.Stored, entry.DType)
	}
	return a, nil
}

// saveAll writes each array to its path, and replaces no file unless all could be written.
func saveAll(paths []string, arrays []*tensor.Array, member string, compress bool) error {
	var pending []*atomicfile.Pending
	for i, path := range paths {
		named := map[string]*tensor.Array{member: arrays[i]}
		p, err := atomicfile.Prepare(path, func(w io.Writer) error {
			if !compress {
				return tensorfile.Write(w, path, named)
			}
			if !strings.EqualFold(filepath.Ext(path), ".npz") {
				return fmt.Errorf("--compress needs an .npz name")
			}
			return tensorfile.WriteNPZ(w, named, true)
		})
		if err != nil {
			return err
		}
		defer p.Discard()
		pending = append(pending, p)
	}
	for _, p := range pending {
		if err := p.Commit(); err != nil {
			return err
		}
	}
	return nil
}
