package space

import (
	"math"
	"math/bits"
)

// countless is where counts and costs stop, so that they cannot overflow.
const countless = math.MaxInt/2 + 1

// Times returns count × each, without overflow.
func Times(count, each int) int { return min(count, countless/max(each, 1)) * each }

// Abs returns |x|.
func Abs(x int) int { return max(x, -x) }

// CeilDiv returns a / b, rounded up, for a ≥ 0.
func CeilDiv(a, b int) int { return (a + b - 1) / b }

// RoundUp returns the least multiple of b at or above a ≥ 0.
func RoundUp(a, b int) int { return CeilDiv(a, b) * b }

// Divides reports whether n is a multiple of d, and d is positive.
func Divides(d, n int) bool { return d > 0 && n%d == 0 }

// EvenLength returns the least length that cuts a size into as few pieces as the given one does.
func EvenLength(size, most int) int { return CeilDiv(size, CeilDiv(size, most)) }

// CeilPow2 returns the least power of two at or above n.
func CeilPow2(n int) int { return 1 << bits.Len(uint(max(n, 1)-1)) }

// FloorPow2 returns the largest power of two at or below n, or 1.
func FloorPow2(n int) int { return 1 << (bits.Len(uint(max(n, 1))) - 1) }
