package tensor

import "fmt"

// shapeError matches ErrShape without repeating its text.
type shapeError string

func (e shapeError) Error() string { return string(e) }
func (shapeError) Unwrap() error   { return ErrShape }

func shapeErrorf(format string, args ...any) error {
	return shapeError(fmt.Sprintf(format, args...))
}
