package engine

import (
	"sync"

	"github.com/go-logr/logr"
)

// withLazyValues is WithValues, put off until something is logged. zap encodes values at once, and most reconciles log
// nothing.
func withLazyValues(log logr.Logger, values ...any) logr.Logger {
	if log.GetSink() == nil {
		return log
	}
	return log.WithSink(lazySink{log.GetSink(), sync.OnceValue(func() logr.LogSink { return log.WithValues(values...).WithCallDepth(1).GetSink() })})
}

type lazySink struct {
	plain logr.LogSink
	full  func() logr.LogSink
}

func (lazySink) Init(logr.RuntimeInfo) {}

func (s lazySink) Enabled(level int) bool { return s.plain.Enabled(level) }

func (s lazySink) Info(level int, message string, values ...any) {
	s.full().Info(level, message, values...)
}

func (s lazySink) Error(err error, message string, values ...any) {
	s.full().Error(err, message, values...)
}

func (s lazySink) WithValues(values ...any) logr.LogSink { return s.full().WithValues(values...) }

func (s lazySink) WithName(name string) logr.LogSink { return s.full().WithName(name) }
