package vk

import (
	"os"
	"path/filepath"
	"runtime"

	"github.com/vktensor/vktensor/vk/api"
)

// system says where an operating system keeps Vulkan, and how to get it there.
type system struct {
	libraries []string // the loader's names, and then those of drivers that can do without one
	// Its own search does not look in these folders.
	nearProgram, folders []string
	remedy               string
}

func systemOf(goos string) system {
	switch goos {
	case "windows":
		return system{
			libraries: []string{"vulkan-1.dll"},
			remedy: "install the current graphics driver from NVIDIA, AMD or Intel, which brings Vulkan with it; " +
				"without a GPU, install the Vulkan Runtime from vulkan.lunarg.com, and Mesa's lavapipe",
		}
	case "darwin":
		return system{
			libraries:   []string{"libvulkan.1.dylib", "libvulkan.dylib", "libMoltenVK.dylib"},
			nearProgram: []string{".", "../Frameworks"},
			folders:     []string{"/opt/homebrew/lib", "/usr/local/lib", "/opt/local/lib"}, // Homebrew's two, and MacPorts'
			remedy:      "run: brew install molten-vk vulkan-loader; or put libMoltenVK.dylib beside the program",
		}
	}
	return system{
		libraries:   []string{"libvulkan.so.1", "libvulkan.so"},
		nearProgram: []string{"."},
		folders:     []string{"/usr/local/lib", "/home/linuxbrew/.linuxbrew/lib"},
		remedy: "on Debian or Ubuntu run: apt-get install libvulkan1 mesa-vulkan-drivers; " +
			"elsewhere install the Vulkan loader, and your GPU's driver or Mesa's lavapipe",
	}
}

// Remedy says how to get a loader and a driver on this system.
func Remedy() string {
	if !api.Supported {
		return "vktensor calls Vulkan only on Linux, Windows and macOS, on amd64 and arm64"
	}
	return systemOf(runtime.GOOS).remedy
}

// candidates lists the names and paths to load, best first. program and sdk are folders, or "".
func (s system) candidates(program, sdk string) (all []string) {
	var folders []string
	for _, relative := range s.nearProgram {
		if program != "" {
			folders = append(folders, filepath.Join(program, relative))
		}
	}
	if sdk != "" {
		folders = append(folders, filepath.Join(sdk, "lib"))
	}
	folders = append(folders, s.folders...)
	for _, library := range s.libraries {
		all = append(all, library)
		for _, folder := range folders {
			all = append(all, filepath.Join(folder, library))
		}
	}
	return all
}

func candidateLibraries() []string {
	program, err := os.Executable()
	if err == nil {
		program = filepath.Dir(program)
	}
	return systemOf(runtime.GOOS).candidates(program, os.Getenv("VULKAN_SDK"))
}
