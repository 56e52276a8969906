package agent

import (
	"context"
	"errors"
	"io"
	"iter"
	"net"
	"net/http"
	"time"

	gwruntime "github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/carrier-gs/carrier/internal/jsonapi"
	"github.com/carrier-gs/carrier/internal/pb/agentpb"
	"github.com/carrier-gs/carrier/internal/pb/gamepb"
	"github.com/carrier-gs/carrier/internal/pb/sdkpb"
)

func (a *agent) serveGRPC(ctx context.Context, listener net.Listener) error {
	server := grpc.NewServer(grpc.MaxRecvMsgSize(jsonapi.MaxRequestBytes), grpc.ReadBufferSize(0), grpc.WriteBufferSize(0))
	sdkpb.RegisterSDKServer(server, sdkService{agent: a})
	gamepb.RegisterGameServer(server, gameService{agent: a})
	context.AfterFunc(ctx, server.Stop)
	if err := server.Serve(listener); ctx.Err() == nil {
		return err
	}
	return nil
}

func (a *agent) serveHTTP(ctx context.Context, listener net.Listener) error {
	mux := gwruntime.NewServeMux(gwruntime.WithUnescapingMode(gwruntime.UnescapingModeAllExceptReserved))
	err := errors.Join(
		sdkpb.RegisterSDKHandlerServer(ctx, mux, sdkService{agent: a}),
		gamepb.RegisterGameHandlerServer(ctx, mux, gameService{agent: a}),
		// The generated route can only stream through a second connection, which would cost memory.
		mux.HandlePath(http.MethodGet, "/watch/gameserver", a.watchOverHTTP(mux, func(s *agentpb.Snapshot) proto.Message { return s.GetServer() })),
	)
	if err != nil {
		return err
	}
	server := &http.Server{Handler: jsonapi.Guard(escaped(mux)), ReadHeaderTimeout: time.Minute}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	if err := server.Serve(listener); ctx.Err() == nil {
		return err
	}
	return nil
}

// escaped has the mux read every path as it was sent. Left alone it unescapes some twice, and a key may hold a "%".
func escaped(mux *gwruntime.ServeMux) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.URL.RawPath = r.URL.EscapedPath()
		mux.ServeHTTP(w, r)
	})
}

func (a *agent) watchOverHTTP(mux *gwruntime.ServeMux, view func(*agentpb.Snapshot) proto.Message) gwruntime.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request, _ map[string]string) {
		next, stop := iter.Pull(a.mirror.follow(r.Context()))
		defer stop()
		_, marshaler := gwruntime.MarshalerForRequest(mux, r)
		ctx := gwruntime.NewServerMetadataContext(r.Context(), gwruntime.ServerMetadata{})
		gwruntime.ForwardResponseStream(ctx, mux, marshaler, w, r, func() (proto.Message, error) {
			if snapshot, ok := next(); ok {
				return view(snapshot), nil
			}
			return nil, io.EOF
		})
	}
}
