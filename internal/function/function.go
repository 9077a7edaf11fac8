// Package function names the rows of table.Functions.
package function

import (
	"github.com/vktensor/vktensor/internal/table"
	"github.com/vktensor/vktensor/shaders"
)

// ID names an elementwise function. The zero value is Copy.
type ID = shaders.Function

// Row returns a function's row of the table.
func Row(id ID) *table.Function { return rows[id] }
