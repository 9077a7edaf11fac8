// Command fit fits the planner's cost model to a GPU. docs/tuning.md gives the method.
//
//	fit measure SUITE... > timings.json    on the GPU
//	fit solve timings.json... > fitted_gen.go
package main

import (
	"errors"
	"fmt"
	"os"
)

func main() {
	err := errors.New("usage: fit measure SUITE... > TIMINGS, or fit solve TIMINGS... > GO_FILE")
	switch args := os.Args[1:]; {
	case len(args) > 1 && args[0] == "measure":
		err = measure(args[1:], os.Stdout)
	case len(args) > 1 && args[0] == "solve":
		err = solve(args[1:], os.Stdout, os.Stderr)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "fit:", err)
		os.Exit(1)
	}
}
