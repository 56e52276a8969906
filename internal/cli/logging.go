package cli

import (
	"context"
	"io"
	"log/slog"
	"os"

	"github.com/go-logr/logr"
	"google.golang.org/grpc/grpclog"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

// The Kubernetes libraries have levels of their own. They say nothing until a command raises these.
var (
	// controllerLogs is for errors in reconciling, and leader election.
	controllerLogs slog.LevelVar
	// libraryLogs is for the API client and the embedded API server.
	libraryLogs slog.LevelVar
)

const silent = slog.LevelError + 1

func setUpLogs() {
	slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, nil)))
	at := func(level *slog.LevelVar) logr.Logger {
		level.Set(silent)
		return logr.FromSlogHandler(strict{slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: level})})
	}
	klog.SetLoggerWithOptions(at(&libraryLogs), klog.ContextualLogger(true))
	ctrllog.SetLogger(at(&controllerLogs))
	grpclog.SetLoggerV2(grpclog.NewLoggerV2(io.Discard, io.Discard, os.Stderr))
}

// strict applies a handler's level to errors too, which logr passes on without asking.
type strict struct{ slog.Handler }

func (s strict) Handle(ctx context.Context, record slog.Record) error {
	if !s.Enabled(ctx, record.Level) {
		return nil
	}
	return s.Handler.Handle(ctx, record)
}

func (s strict) WithAttrs(attrs []slog.Attr) slog.Handler { return strict{s.Handler.WithAttrs(attrs)} }
