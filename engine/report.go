package engine

import (
	"fmt"

	"github.com/vktensor/vktensor/internal/launch"
)

// check is a dispatch that may find bad data, such as an index out of range.
type check struct {
	stream    *Stream
	operation string
	failure   launch.Failure
}

// expectReport makes a binding of the latest dispatch its report. The caller holds mu.
func (s *Stream) expectReport(binding int, operation string, failure launch.Failure) {
	b := s.engine.open
	b.commands.Report(binding)
	b.checks = append(b.checks, check{s, operation, failure})
	s.lastCheck = b.serial
}

// readReports gives each stream the first fault that a finished batch found in its data. The caller holds mu.
func (e *Engine) readReports(b *batch) {
	for number, c := range b.checks {
		report := b.driver.Report(number)
		if !report.Failed || c.stream.failure != nil {
			continue
		}
		c.stream.failure = fmt.Errorf("%s: %w", c.operation, c.failure.Explain(report.Value))
		if c.stream.closed {
			e.log.Warn("work failed after its stream was closed", "cause", c.stream.failure)
		}
	}
}

// await returns when a batch is done, with the stream's failure if it has one. The caller holds mu.
func (s *Stream) await(serial uint64) error {
	if err := s.engine.wait(s.ctx, serial); err != nil {
		return err
	}
	return s.failure
}
