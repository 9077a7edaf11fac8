package vk

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/vk/api"
)

func TestEachSystemHasItsOwnRemedy(t *testing.T) {
	for goos, tool := range map[string]string{"linux": "apt-get", "darwin": "brew", "windows": "graphics driver"} {
		for _, other := range []string{"linux", "darwin", "windows"} {
			if other == goos {
				require.Contains(t, systemOf(other).remedy, tool)
			} else {
				require.NotContains(t, systemOf(other).remedy, tool)
			}
		}
	}
}

func TestMacOSTriesEveryLoaderBeforeMoltenVK(t *testing.T) {
	all := systemOf("darwin").candidates("/A.app/Contents/MacOS", "/sdk")
	var places []int
	for _, path := range []string{
		"libvulkan.1.dylib", "/sdk/lib/libvulkan.1.dylib", "/opt/homebrew/lib/libvulkan.1.dylib", "/usr/local/lib/libvulkan.dylib",
		"/A.app/Contents/MacOS/libMoltenVK.dylib", "/A.app/Contents/Frameworks/libMoltenVK.dylib", "/opt/homebrew/lib/libMoltenVK.dylib",
	} {
		require.Contains(t, all, filepath.FromSlash(path))
		places = append(places, slices.Index(all, filepath.FromSlash(path)))
	}
	require.IsIncreasing(t, places)
}

func TestTheSearchGoesOnUntilADriverIsFound(t *testing.T) {
	loader, missing := candidateLibraries(), "no-such-loader"
	noDriver := func(api.Loader) (*instance, error) { return nil, fmt.Errorf("%w here", ErrNoDriver) }

	_, err := withFirstLoader([]string{missing}, noDriver)
	require.ErrorIs(t, err, ErrNoLoader)
	require.ErrorContains(t, err, "no-such-loader")

	_, err = withFirstLoader(append([]string{missing}, loader...), noDriver)
	require.EqualError(t, err, "no Vulkan driver here")

	tries, want := 0, new(instance)
	got, err := withFirstLoader(slices.Repeat(loader, 2), func(l api.Loader) (*instance, error) {
		if tries++; tries == 1 {
			return noDriver(l)
		}
		return want, nil
	})
	require.NoError(t, err)
	require.Same(t, want, got)
}
