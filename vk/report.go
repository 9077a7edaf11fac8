package vk

import "encoding/binary"

// Report is two words of host memory, by which a dispatch says that its data was bad. Both start as 0.
// A sound dispatch never touches them, so they cost neither a copy nor a wait.
type Report struct {
	Failed bool
	Value  int32
}

const reportBytes = 2 * wordBytes

// placeReports clears the reports that the commands have, and binds them.
func (b *Batch) placeReports(c *Commands) (err error) {
	if len(c.reports) > 0 && b.reports == nil {
		if b.reports, err = b.device.NewBuffer(MaxCommands*descriptorAlignment, Staging); err != nil {
			return err
		}
	}
	for number, place := range c.reports {
		clear(b.reportMemory(number))
		c.ranges[place] = b.reports.Range(number*descriptorAlignment, reportBytes)
	}
	return nil
}

func (b *Batch) reportMemory(number int) []byte {
	return b.reports.Mapped[number*descriptorAlignment:][:reportBytes]
}

// Report returns one of those of a finished batch.
func (b *Batch) Report(number int) Report {
	words := b.reportMemory(number)
	return Report{Failed: binary.LittleEndian.Uint32(words) != 0, Value: int32(binary.LittleEndian.Uint32(words[wordBytes:]))}
}
