package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"codeberg.org/sbinet/npyio"
	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/internal/sample"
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
	for output, notice := range map[string]bool{"y.out": true, "old.npz:w": true, "12:30.npy": false, "folder.npz:1/y.npy": false} {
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

func TestAFormatThatCannotBeWrittenIsRefused(t *testing.T) {
	inScratchFolder(t)
	model := must(os.ReadFile("w.gguf"))
	for _, output := range []string{"w.gguf", "w.gguf:x", "W.GGUF", "model.onnx", "model.pt", "y.csv", "y.png", "y.npy.gz"} {
		_, said := vkt(t, 1, "convert x.npy -o "+output)
		require.Contains(t, said, "cannot write", output)
	}
	require.ErrorIs(t, tensorfile.Save("w.gguf", must(tensorfile.Load("x.npy", ""))), tensorfile.ErrFormat)
	require.Equal(t, model, must(os.ReadFile("w.gguf")))
}

func process(args ...string) *exec.Cmd {
	command := exec.Command(must(os.Executable()), args...)
	command.Env = append(os.Environ(), "VKT_TEST_MAIN=1")
	return command
}

func hiddenFiles() []string { return must(filepath.Glob(".*")) }

func TestProcessesThatAddMembersLoseNone(t *testing.T) {
	inScratchFolder(t)
	// Copying a large member keeps each run between its read and its write for long enough to meet another.
	require.NoError(t, tensorfile.Save("all.safetensors", must(tensor.NewArray(tensor.U8, 16<<20))))
	require.NoError(t, os.Symlink("all.safetensors", "link.safetensors"))
	want := []string{"arr_0"}
	var running []*exec.Cmd
	for i := range 6 {
		want = append(want, strconv.Itoa(i))
		running = append(running, process("convert", "u.npy", "-o", []string{"all", "link"}[i%2]+".safetensors:"+strconv.Itoa(i)))
		require.NoError(t, running[i].Start())
	}
	for _, command := range running {
		require.NoError(t, command.Wait())
	}
	require.ElementsMatch(t, want, members(t, "all.safetensors"))
	require.Empty(t, hiddenFiles())
}

func TestASignalDuringAWriteLeavesEverythingAsItWas(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot send these signals")
	}
	inScratchFolder(t)
	require.NoError(t, tensorfile.Save("large.npy", must(sample.Uniform(1, tensor.F32, 16<<20))))
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		require.NoError(t, os.WriteFile("out.npz", []byte("earlier"), 0o600))
		command := process("convert", "large.npy", "--compress", "-o", "out.npz") // deflating takes a second or so
		require.NoError(t, command.Start())
		isWriting := func() bool { return len(must(filepath.Glob(".vktensor-*"))) > 0 }
		require.Eventually(t, isWriting, time.Minute, time.Millisecond)
		require.NoError(t, command.Process.Signal(signal))
		require.EqualError(t, command.Wait(), "exit status 1")
		require.Equal(t, "earlier", string(must(os.ReadFile("out.npz"))))
		require.Empty(t, hiddenFiles())
	}
}
