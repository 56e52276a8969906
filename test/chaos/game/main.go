// Command game is the game that the fault rig plays. A player is a TCP connection, so a drop shows
// at once, and the game acts only when told to, so that the rig's history holds all that it does.
//
// It greets with "NAME IMAGE PROCESS", or hangs up once it has drained. Then each line gets one:
//
//	ping         ok
//	write        the number that it has stored through the SDK, or failed
//	release KEY  ok, or failed
//	die          nothing
package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"log"
	"net"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/carrier-gs/carrier/pkg/sdk"
)

const callTimeout = 3 * time.Second

type game struct {
	carrier  *sdk.Client
	greeting string
	writing  sync.Mutex

	mu      sync.Mutex
	closed  bool
	players sync.WaitGroup
}

func main() {
	ctx := context.Background()
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", os.Getenv("LISTEN"))
	if err != nil {
		log.Fatal(err)
	}
	g := &game{greeting: fmt.Sprint(os.Getenv("GAMESERVER_NAME"), " ", cmp.Or(os.Getenv("CARRIER_IMAGE"), os.Getenv("IMAGE")), " ", time.Now().UnixNano())}
	if g.carrier, err = sdk.Connect(); err != nil {
		log.Fatal(err)
	}
	log.Print(g.greeting)
	go g.follow(ctx)
	for {
		conn, err := listener.Accept()
		if err != nil {
			log.Fatal(err)
		}
		g.mu.Lock()
		if g.closed {
			_ = conn.Close() // Nothing was sent.
		} else {
			g.players.Go(func() { g.serve(ctx, conn) })
		}
		g.mu.Unlock()
	}
}

func (g *game) follow(ctx context.Context) {
	g.set(ctx, "ready")
	if os.Getenv("GATED") != "true" {
		return
	}
	log.Fatal(g.carrier.Watch(ctx, func(gs *sdk.GameServer) {
		if gs.Draining && len(gs.Allocations) == 0 && !g.closed {
			g.mu.Lock()
			g.closed = true
			g.mu.Unlock()
			g.players.Wait()
			g.set(ctx, "drained")
		}
	}))
}

func (g *game) set(ctx context.Context, condition string) {
	for g.carrier.SetCondition(ctx, condition, true) != nil {
		time.Sleep(100 * time.Millisecond)
	}
	log.Print(condition)
}

func (g *game) serve(ctx context.Context, conn net.Conn) {
	defer conn.Close()
	fmt.Fprintln(conn, g.greeting)
	for lines := bufio.NewScanner(conn); lines.Scan(); {
		if lines.Text() == "die" {
			panic("told to die")
		}
		reply, err := g.obey(ctx, lines.Text())
		if err != nil {
			reply = "failed"
		}
		fmt.Fprintln(conn, reply)
	}
}

func (g *game) obey(ctx context.Context, line string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	switch command, key, _ := strings.Cut(line, " "); command {
	case "write":
		g.writing.Lock()
		defer g.writing.Unlock()
		number := fmt.Sprint(time.Now().UnixNano())
		return number, g.carrier.SetAnnotation(ctx, "number", number)
	case "release":
		return "ok", g.carrier.Release(ctx, key)
	}
	return "ok", nil
}
