package expr

import (
	"fmt"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"sync/atomic"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/internal/fault"
)

// Error says which step failed. It wraps the sentinels that package ops does.
type Error struct {
	Caller string // where the step was written, such as "model.go:42"; "" if it failed only when it was evaluated
	Step   string // its method and operands, such as "Add(f32[13], f32[17])"
	Err    error

	serial uint64 // orders errors by when they were found
}

// Error implements error.
func (e *Error) Error() string {
	if e.Caller == "" {
		return fmt.Sprintf("%s: %v", e.Step, e.Err)
	}
	return fmt.Sprintf("%s: %s: %v", e.Caller, e.Step, e.Err)
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

var (
	errUnset = fault.New(engine.ErrArgument, "the Value is the zero value")
	failures atomic.Uint64
)

// blame returns an error that names the node's step.
func (n *node) blame(cause error) *Error {
	e := &Error{Step: n.name, Err: cause, serial: failures.Add(1)}
	if len(n.operands) > 0 {
		operands := make([]string, len(n.operands))
		for i, operand := range n.operands {
			operands[i] = operand.String()
		}
		e.Step += "(" + strings.Join(operands, ", ") + ")"
	}
	return e
}

// fail returns the value that carries the node's error.
func (n *node) fail(cause error) Value {
	e := n.blame(cause)
	e.Caller = caller()
	return Value{&node{err: e}}
}

// firstFailure returns the node that carries the values' earliest error, or nil.
func firstFailure(values []Value) (first *node) {
	for _, v := range values {
		if n := v.node; n != nil && n.err != nil && (first == nil || n.err.serial < first.err.serial) {
			first = n
		}
	}
	return first
}

// caller returns the file and line of the nearest call from outside this package.
func caller() string {
	const deepest = 16
	var counters [deepest]uintptr
	frames := runtime.CallersFrames(counters[:runtime.Callers(1, counters[:])])
	for {
		frame, more := frames.Next()
		if !more || !strings.HasPrefix(frame.Function, reflect.TypeFor[Error]().PkgPath()+".") {
			return fmt.Sprintf("%s:%d", filepath.Base(frame.File), frame.Line)
		}
	}
}
