package main

import (
	"os"
	"strings"
	"testing"

	"codeberg.org/sbinet/npyio"
	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/tensor"
	"github.com/vktensor/vktensor/tensor/tensorfile"
)

func openFile(t *testing.T, path string) *tensorfile.File {
	f := must(tensorfile.Open(path))
	t.Cleanup(func() { require.NoError(t, f.Close()) })
	return f
}

func members(t *testing.T, path string) (names []string) {
	for _, entry := range openFile(t, path).Entries() {
		names = append(names, entry.Name)
	}
	return names
}

func TestOutputIsAMember(t *testing.T) {
	inScratchFolder(t)
	for _, archive := range []string{"new.npz", "new.SafeTensors"} {
		vkt(t, 0, "convert u.npy -o "+archive+":w")
		vkt(t, 0, "convert u.npy -o "+archive+":layer/0:u")
		vkt(t, 0, "convert x.npy -o "+archive+":w")
		vkt(t, 0, "topk "+archive+":w --k 2 -o "+archive+":top --indices "+archive+":at")
		require.NoFileExists(t, archive+":w")
		require.ElementsMatch(t, []string{"w", "layer/0:u", "top", "at"}, members(t, archive))
		vkt(t, 0, "compare x.npy "+archive+":w")
		vkt(t, 0, "compare u.npy "+archive+":layer/0:u")
		vkt(t, 0, "convert x.npy -o "+archive)
		require.Equal(t, []string{"arr_0"}, members(t, archive), "with no member's name, the file is replaced")
	}

	require.NoError(t, os.WriteFile("text.npz", []byte("precious"), 0o600))
	require.NoError(t, os.Link("x.npy", "array.npz"))
	for output, says := range map[string]string{
		"text.npz:w": "cannot add a member", "array.npz:w": "in .npy format", "new.npz:": "name is empty", "new.npz:w --name v": "different names", `""`: "name is empty",
	} {
		_, said := vkt(t, 1, "convert x.npy -o "+output)
		require.Contains(t, said, says)
	}
	require.Equal(t, "precious", string(must(os.ReadFile("text.npz"))))
}

func TestOtherOutputNamesAreFiles(t *testing.T) {
	inScratchFolder(t)
	require.NoError(t, os.WriteFile("old.npz:w", nil, 0o600))
	require.NoError(t, os.Mkdir("folder.npz:1", 0o700))
	for output, notice := range map[string]bool{"y.csv": true, "old.npz:w": true, "12:30.npy": false, "folder.npz:1/y.npy": false} {
		_, said := vkt(t, 0, "convert x.npy -o "+output)
		require.Equal(t, notice, strings.Contains(said, "writing NPY format"), output)
		require.Equal(t, must(os.ReadFile("x.npy")), must(os.ReadFile(output)))
	}
}

func TestConvertKeepsMetadata(t *testing.T) {
	inScratchFolder(t)
	for path, metadata := range map[string]map[string]string{"in.safetensors": {"format": "pt", "by": "in"}, "own.safetensors": {"by": "own"}} {
		out := must(os.Create(path))
		arrays := map[string]*tensor.Array{"w": must(tensorfile.Load("x.npy", ""))}
		require.NoError(t, tensorfile.WriteWith(out, path, arrays, tensorfile.WriteOptions{Metadata: metadata}))
		require.NoError(t, out.Close())
	}
	vkt(t, 0, "convert in.safetensors --out-dtype bf16 -o out.safetensors")
	require.Equal(t, map[string]string{"format": "pt", "by": "in"}, openFile(t, "out.safetensors").Metadata())
	vkt(t, 0, "convert in.safetensors -o own.safetensors:v")
	require.Equal(t, map[string]string{"format": "pt", "by": "own"}, openFile(t, "own.safetensors").Metadata())
	_, said := vkt(t, 0, "convert in.safetensors -o out.npy")
	require.Contains(t, said, "leaving out the metadata")
}

func saveWide[T float64 | int64](t *testing.T, path string, values ...T) {
	out := must(os.Create(path))
	require.NoError(t, npyio.Write(out, values))
	require.NoError(t, out.Close())
}

func TestCompareDoesNotNarrow(t *testing.T) {
	t.Chdir(t.TempDir())
	saveWide(t, "p.npy", 1, 1e300)
	saveWide(t, "q.npy", 1+1e-12, 1e300)
	saveWide(t, "faint.npy", 1e-60, 0)
	saveWide(t, "second.npy", int64(0), 1<<40)
	report, _ := vkt(t, 1, "compare p.npy q.npy")
	require.Contains(t, report, "got 1, want 1.000000000001")
	vkt(t, 0, "compare p.npy q.npy --rtol 2e-12")
	vkt(t, 1, "compare p.npy q.npy --mask faint.npy")
	vkt(t, 0, "compare p.npy q.npy --mask second.npy")
	_, said := vkt(t, 2, `compare p.npy ""`)
	require.Contains(t, said, "operand is empty")
}
