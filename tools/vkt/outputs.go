package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/vktensor/vktensor/internal/atomicfile"
	"github.com/vktensor/vktensor/tensor"
	"github.com/vktensor/vktensor/tensor/tensorfile"
)

// outputFile is a file to write, and which of a command's results go into it.
type outputFile struct {
	path    string
	results map[string]int // by the member's name
	update  bool           // the archive's other members stay
}

// splitOutput reads FILE or ARCHIVE:NAME. As with operands, an existing file or folder whose own name holds a colon wins.
func splitOutput(output string) (path, name string, isMember bool) {
	for end := range output {
		path, name := output[:end], output[end+1:]
		if output[end] != ':' || !isArchive(path) && !isForeign(path) {
			continue
		}
		rest, _, _ := strings.Cut(filepath.ToSlash(name), "/")
		if _, err := os.Stat(path + ":" + rest); err != nil {
			return path, name, true
		}
	}
	return output, "", false
}

func isArchive(path string) bool {
	format := tensorfile.FormatOf(path)
	return format == tensorfile.NPZ || format == tensorfile.Safetensors
}

// isForeign reports whether a name is that of a format that cannot be written.
func isForeign(path string) bool {
	_, err := tensorfile.OutputFormat(path)
	return err != nil
}

// outputFiles reads the output flags. Results may share an archive, as different members.
func (j *job) outputFiles(cmd *cobra.Command) ([]outputFile, error) {
	if j.outputs[0] == "" {
		return nil, errors.New("the output's name is empty")
	}
	var files []outputFile
	for result, output := range j.outputs {
		if output == "" {
			continue
		}
		path, name, isMember := splitOutput(output)
		if _, err := tensorfile.OutputFormat(path); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		switch {
		case !isMember:
			name = j.member
		case name == "":
			return nil, fmt.Errorf("%s: the member's name is empty", output)
		case result == 0 && cmd.Flags().Changed("name") && name != j.member:
			return nil, fmt.Errorf("%s and --name %s give different names", output, j.member)
		}
		if len(files) == 0 || !samePath(files[0].path, path) {
			files = append(files, outputFile{path, map[string]int{name: result}, isMember})
			continue
		}
		if _, taken := files[0].results[name]; taken || !isMember || !files[0].update {
			return nil, errors.New("the results need different files, or different members of one archive")
		}
		files[0].results[name] = result
	}
	return files, nil
}

func samePath(a, b string) bool {
	return realPath(a) == realPath(b)
}

// realPath returns the one name of the file that writing to path would make or replace.
func realPath(path string) string {
	path, _ = filepath.Abs(path) // with no working folder, writing fails too
	return atomicfile.Target(filepath.Join(atomicfile.Target(filepath.Dir(path)), filepath.Base(path)))
}

// save writes the results, and replaces no file unless all could be written.
func (j *job) save(cmd *cobra.Command, files []outputFile, results []*tensor.Array) error {
	ctx, stop := catchSignals(cmd.Context())
	defer stop()
	unlock, err := lockArchives(ctx, files)
	if err != nil {
		return err
	}
	defer unlock()
	var pending []*atomicfile.Pending
	for _, file := range files {
		options, format := tensorfile.WriteOptions{Compress: j.compress}, tensorfile.FormatOf(file.path)
		if format == tensorfile.Safetensors {
			options.Metadata = maps.Clone(j.metadata)
		} else if len(j.metadata) > 0 {
			cmd.PrintErrf("vkt: %s: leaving out the metadata, which only a .safetensors file holds\n", file.path)
		}
		if format == 0 {
			cmd.PrintErrf("vkt: %s: writing NPY format, since the name does not end in .npy, .npz or .safetensors\n", file.path)
		}
		p, err := file.prepare(ctx, results, options)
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

func (o outputFile) prepare(ctx context.Context, results []*tensor.Array, options tensorfile.WriteOptions) (*atomicfile.Pending, error) {
	if o.update {
		kept, err := openToKeep(o.path)
		if err != nil {
			return nil, fmt.Errorf("cannot add a member: %w", err)
		}
		defer kept.Close()
		if options.Keep = kept; kept != nil {
			for key := range kept.Metadata() { // the archive's own describes its other members too
				delete(options.Metadata, key)
			}
		}
	}
	arrays := map[string]*tensor.Array{}
	for name, result := range o.results {
		arrays[name] = results[result]
	}
	return atomicfile.Prepare(ctx, o.path, func(w io.Writer) error { return tensorfile.WriteWith(w, o.path, arrays, options) })
}

// openToKeep opens an archive. It returns nil if there is no file, or an empty one as mktemp makes.
func openToKeep(path string) (*tensorfile.File, error) {
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0 {
		return nil, nil
	}
	return tensorfile.Open(path)
}
