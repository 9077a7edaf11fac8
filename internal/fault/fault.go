// Package fault makes errors that match a sentinel without repeating its text.
package fault

import "fmt"

type classified struct{ kind, cause error }

func (e *classified) Error() string   { return e.cause.Error() }
func (e *classified) Unwrap() []error { return []error{e.kind, e.cause} }

// New formats an error, as fmt.Errorf does, for which errors.Is(err, kind) holds.
func New(kind error, format string, args ...any) error {
	return &classified{kind, fmt.Errorf(format, args...)}
}
