package vk

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/vktensor/vktensor/vk/api"
)

const validationLayer = "VK_LAYER_KHRONOS_validation"

// messages arrive on any thread, and wait here until a test takes them.
var messages struct {
	sync.Mutex
	text strings.Builder
}

// EnableValidation asks for the Khronos validation layer, whose messages
// ValidationMessages then returns. It must precede the first call of Physicals.
func EnableValidation() error {
	process.Lock()
	defer process.Unlock()
	if process.instance != nil && !process.validate {
		return errors.New("the Vulkan instance already exists without validation")
	}
	process.validate = true
	return nil
}

// ValidationMessages returns, and forgets, what the validation layer has reported.
func ValidationMessages() string {
	messages.Lock()
	defer messages.Unlock()
	defer messages.text.Reset()
	return messages.text.String()
}

func keepMessage(message *api.DebugUtilsMessengerCallbackDataEXT) {
	const enough = 32 << 10 // bytes; a fault in a loop would otherwise fill memory
	messages.Lock()
	defer messages.Unlock()
	if messages.text.Len() < enough {
		fmt.Fprintf(&messages.text, "%s: %s\n", api.TextAt(message.PMessageIdName), api.TextAt(message.PMessage))
	}
}

func (in *instance) keepMessages() error {
	info := api.DebugUtilsMessengerCreateInfoEXT{
		MessageSeverity: api.DebugUtilsMessageSeverityWarningBitEXT | api.DebugUtilsMessageSeverityErrorBitEXT,
		MessageType:     api.DebugUtilsMessageTypeValidationBitEXT | api.DebugUtilsMessageTypePerformanceBitEXT,
		PfnUserCallback: api.NewMessenger(keepMessage),
	}
	return check("vkCreateDebugUtilsMessengerEXT", in.CreateDebugUtilsMessengerEXT(in.handle, &info, new(api.DebugUtilsMessengerEXT)))
}
