package atomicfile

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
)

func earlierFile(t *testing.T, mode os.FileMode) string {
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, []byte("earlier"), mode))
	require.NoError(t, os.Chmod(path, mode))
	return path
}

func modesBeside(t *testing.T, path string) (modes []os.FileMode) {
	entries, err := os.ReadDir(filepath.Dir(path))
	require.NoError(t, err)
	for _, entry := range entries {
		info, err := entry.Info()
		require.NoError(t, err)
		modes = append(modes, info.Mode())
	}
	return modes
}

func TestAPrivateFileIsNeverReadable(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no such modes")
	}
	for _, mode := range []os.FileMode{0o600, 0o664} {
		path := earlierFile(t, mode)
		require.NoError(t, Write(t.Context(), path, func(io.Writer) error {
			require.Equal(t, []os.FileMode{0o600, mode}, modesBeside(t, path))
			return nil
		}))
		require.Equal(t, []os.FileMode{mode}, modesBeside(t, path))
	}
}

func TestTheEndOfTheContextLeavesTheEarlierFile(t *testing.T) {
	for _, bytesAfter := range []int{0, 1 << 20} {
		path := earlierFile(t, 0o600)
		ctx, cancel := context.WithCancel(t.Context())
		err := Write(ctx, path, func(w io.Writer) error {
			cancel()
			_, err := w.Write(make([]byte, bytesAfter))
			require.Equal(t, bytesAfter > 0, err != nil, "it stops at the next write")
			return err
		})
		require.ErrorIs(t, err, context.Canceled)
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		require.Equal(t, "earlier", string(text))
		require.Len(t, modesBeside(t, path), 1)
	}
}
