// Package tests is the conformance suite: every operation against package
// reference, on whichever driver VK_DRIVER_FILES selects, through every kernel.
//
// It runs under the Khronos validation layer, with synchronisation validation, and
// any message fails the test. VKT_VALIDATE=0 turns the layer off, for benchmarks.
// "go test -c" builds it into a binary that needs no other file of the project.
package tests
