// Package startup delays the garbage collector, which would otherwise run several times while the libraries initialise.
// It imports nothing, so Go initialises it before them.
package startup

// reserve takes no memory, since nothing writes to it. The collector counts it, and lets the heap grow by as much before its next run.
var reserve = make([]byte, 24<<20) //nolint:unused // only the collector reads it

// End lets the collector keep its usual pace after that run.
func End() { reserve = nil }
