package kernel

import (
	"github.com/vktensor/vktensor/internal/launch"
	"github.com/vktensor/vktensor/internal/space"
)

// Splitter is space.Split for a problem whose load depends on the kernel chosen for each piece.
type Splitter[P, W any] struct {
	Choose func(piece space.Space) (*Choice[P, W], error)
	Load   func(*Choice[P, W]) space.Load
	Visit  func(*Choice[P, W]) error
	Inner  func(piece space.Space) error // takes a piece whose inner axis is too long; nil if there is none
}

// Split visits a choice for each piece of s.
func (sp Splitter[P, W]) Split(s space.Space, limits *launch.Limits) error {
	// Split visits a piece right after asking for its load.
	var latest *Choice[P, W]
	var err error
	load := func(piece space.Space) space.Load {
		if latest, err = sp.Choose(piece); err != nil {
			return space.Load{}
		}
		return sp.Load(latest)
	}
	visit := func(space.Space) error {
		if err != nil {
			return err
		}
		return sp.Visit(latest)
	}
	return s.Split(limits, load, visit, sp.Inner)
}
