package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/tensor/tensorfile"
)

func newTable(cmd *cobra.Command, heading string) *tabwriter.Writer {
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, heading)
	return table
}

func devicesCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "devices", Short: "List the Vulkan devices", Args: operands(0, 0), Example: "  vkt devices\n  vkt devices --json"}
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		devices, err := engine.Devices()
		if err != nil {
			return err
		}
		if *asJSON {
			encoder := json.NewEncoder(cmd.OutOrStdout())
			encoder.SetIndent("", "  ")
			return encoder.Encode(devices)
		}
		table := newTable(cmd, "index\tname\tkind\tdriver\tVulkan\tmemory\tmatrix types")
		for _, d := range devices {
			fmt.Fprintf(table, "%d\t%s\t%s\t%s\t%s\t%.1f GiB\t%s\n", d.Index, d.Name, d.Kind, d.Driver, d.API,
				float64(d.Memory)/(1<<30), cmp.Or(strings.Join(d.MatrixTypes, " "), "none"))
		}
		return table.Flush()
	}
	return cmd
}

func infoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "info FILE", Short: "List the tensors in a file, without loading them", Args: operands(1, 1),
		Example: "  vkt info model.safetensors\n  vkt info model.gguf --metadata",
	}
	asMetadata := cmd.Flags().Bool("metadata", false, "list its metadata instead")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		f, name, err := openFileOf(args[0])
		if err != nil {
			return err
		}
		defer f.Close()
		if *asMetadata {
			return listMetadata(cmd, f.Metadata())
		}
		entries := f.Entries()
		if name != "" {
			entry, err := f.Find(name)
			if entries = []tensorfile.Entry{entry}; err != nil {
				return err
			}
		}
		return listEntries(cmd, entries)
	}
	return cmd
}

func listEntries(cmd *cobra.Command, entries []tensorfile.Entry) error {
	table := newTable(cmd, "name\tshape\tstored\torder\tloads as")
	for _, e := range entries {
		order, loads := "C", e.DType.String()
		if e.Fortran {
			order = "Fortran"
		}
		if e.Err != nil {
			loads = "nothing: " + e.Err.Error()
		}
		fmt.Fprintf(table, "%q\t%v\t%q\t%s\t%s\n", e.Name, e.Shape, e.Stored, order, loads)
	}
	return table.Flush()
}

func listMetadata(cmd *cobra.Command, metadata map[string]string) error {
	table := newTable(cmd, "key\tvalue")
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		fmt.Fprintf(table, "%q\t%q\n", key, metadata[key])
	}
	return table.Flush()
}

func includeCommand() *cobra.Command {
	return &cobra.Command{
		Use: "include", Short: "Print the GLSL include for your own shaders", Args: operands(0, 0), Example: "  vkt include > vktensor_v1.glsl",
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := io.WriteString(cmd.OutOrStdout(), engine.IncludeV1())
			return err
		},
	}
}
