//go:build !(amd64 || arm64)

package engine

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
)

// make check-elsewhere runs this.
func TestAnUnsupportedPlatformHasNoDevice(t *testing.T) {
	_, err := Open()
	require.ErrorIs(t, err, ErrNoDevice)
	require.ErrorContains(t, err, runtime.GOOS+"/"+runtime.GOARCH)
	require.ErrorContains(t, err, "only on Linux, Windows and macOS, on amd64 and arm64")
}
