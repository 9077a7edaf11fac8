package profile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// version1 must load in every later release.
const version1 = `{"format": "vktensor-profile", "version": 1, "device": "card", "driver": "1.0", "kernels": {"large/f32": "tile-64x64"},
"checksum": "0820567116d8f08a346a3fd55b745dcd8ac47d120fba7367880bb38f1e907929"}`

func TestLoad(t *testing.T) {
	path := filepath.Join(t.TempDir(), "profile.json")
	load := func(text, driver string) (map[string]string, error) {
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		return Load(path, "card", driver)
	}
	kernels, err := load(version1, "1.0")
	require.NoError(t, err)
	require.Equal(t, map[string]string{"large/f32": "tile-64x64"}, kernels)
	_, err = load(version1, "2.0")
	require.ErrorContains(t, err, "run vkt tune again")
	for says, text := range map[string]string{
		"checksum": strings.Replace(version1, "64x64", "32x32", 1), "version 2": strings.Replace(version1, ": 1,", ": 2,", 1),
		"damaged": version1[:40], "not a profile": "{}",
	} {
		_, err := load(text, "1.0")
		require.ErrorContains(t, err, says)
	}
}
