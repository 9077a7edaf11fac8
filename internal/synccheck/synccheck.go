// Package synccheck makes the Khronos validation layer look for hazards, for tests.
package synccheck

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// Reach says where a layer before 1.4 looks. Later ones look between submissions too, whatever it is.
type Reach []string

// The reaches, as those layers spell them. Later ones warn of that spelling.
var (
	WithinSubmissions = Reach{"VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT"}
	// BetweenSubmissions is experimental there, and reports hazards in the conformance suite that later layers do not.
	BetweenSubmissions = Reach{WithinSubmissions[0], "VALIDATION_CHECK_ENABLE_SYNCHRONIZATION_VALIDATION_QUEUE_SUBMIT"}
)

// Enable must precede the creation of the instance.
func Enable(reach Reach) error {
	manifest, _ := os.ReadFile(filepath.Join(os.Getenv("VK_LAYER_PATH"), "VkLayer_khronos_validation.json"))
	if bytes.Contains(manifest, []byte(`"api_version": "1.3.`)) {
		return os.Setenv("VK_LAYER_ENABLES", strings.Join(reach, string(os.PathListSeparator)))
	}
	return errors.Join(
		os.Setenv("VK_KHRONOS_VALIDATION_VALIDATE_SYNC", "true"),
		os.Setenv("VK_KHRONOS_VALIDATION_SYNCVAL_SHADER_ACCESSES_HEURISTIC", "true"), // or it ignores what shaders read and write
	)
}
