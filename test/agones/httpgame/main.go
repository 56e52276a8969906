// Command httpgame is a game that speaks only the HTTP routes of the Agones SDK. It plays its part
// in package script, and exits with an error if anything is not as such a game expects.
package main

import (
	"encoding/json"
	"log"
	"net"
	"net/http"
	"os"
	"reflect"
	"time"
)

func main() {
	go func() {
		for ; ; time.Sleep(200 * time.Millisecond) {
			post("/health", `{}`)
		}
	}()
	var first gameServer
	must(json.Unmarshal(call(http.MethodGet, "/gameserver", "", http.StatusOK), &first))
	if first.Status.State != "Scheduled" || first.ObjectMeta.Name != os.Getenv("GAMESERVER_NAME") || first.Spec.Health.PeriodSeconds != 1 {
		log.Fatalf("the game starts as %+v", first)
	}
	socket, err := net.ListenUDP("udp", &net.UDPAddr{Port: first.Status.Ports[0].Port})
	must(err)
	go greet(socket, first.ObjectMeta.Name)

	lines, frames := watchLines(), watchWebSocket()
	reach := func(step, state string) {
		lines.until(func(gs gameServer) bool { return gs.Status.State == state })
		put("/metadata/annotation", "step", step)
		seen := func(gs gameServer) bool { return gs.ObjectMeta.Annotations["test/seen"] == step }
		lines.until(seen)
		frames.until(seen)
	}

	reach("started", "Scheduled")
	post("/ready", ``)
	match := frames.until(func(gs gameServer) bool { return gs.Status.State == "Allocated" }).ObjectMeta.Annotations
	_, err = time.Parse(time.RFC3339, match["agones.dev/last-allocated"])
	must(err)
	put("/metadata/label", "map", match["map"])
	keepCount()
	reach("playing", "Allocated")

	post("/ready", `{"unknown": true}`)
	reach("returned", "Ready")
	post("/reserve", `{"seconds": 0}`)
	reach("reserved", "Reserved")
	post("/reserve", `{"seconds": "1"}`)
	reach("expired", "Ready")
	post("/allocate", `{}`)
	reach("self-allocated", "Allocated")
	post("/shutdown", `{}`)
	select {}
}

func greet(socket *net.UDPConn, name string) {
	for {
		_, player, err := socket.ReadFromUDP(make([]byte, 1))
		must(err)
		_, _ = socket.WriteToUDP([]byte(name), player) // The player asks again.
	}
}

func keepCount() {
	const rooms, players = "/v1beta1/counters/rooms", "/v1beta1/lists/players"
	for _, step := range []struct {
		method, path, body string
		status             int
		reply              string
	}{
		{http.MethodGet, rooms, ``, 200, `{"name": "rooms", "count": "0", "capacity": "1000"}`},
		{http.MethodPatch, rooms, `{"capacity": 3, "count": "2"}`, 200, `{"name": "rooms", "count": "2", "capacity": "3"}`},
		{http.MethodPatch, rooms, `{"countDiff": 1}`, 200, `{"name": "rooms", "count": "3", "capacity": "3"}`},
		{http.MethodPatch, rooms, `{"countDiff": 1}`, 400, ``},
		{http.MethodPatch, rooms, `{"countDiff": -1}`, 200, `{"name": "rooms", "count": "2", "capacity": "3"}`},
		{http.MethodGet, "/v1beta1/counters/doors", ``, 404, ``},
		{http.MethodGet, players, ``, 200, `{"name": "players", "capacity": "1000", "values": []}`},
		{http.MethodPost, players + ":addValue", `{"value": "ann"}`, 200, `{"name": "players", "capacity": "1000", "values": ["ann"]}`},
		{http.MethodPatch, players, `{"capacity": 2}`, 200, `{"name": "players", "capacity": "2", "values": ["ann"]}`},
		{http.MethodPost, players + ":addValue", `{"value": "ann"}`, 409, ``},
		{http.MethodPatch, players, `{"name": "players", "values": ["ann", "bo"], "unknown": 1}`, 200, `{"name": "players", "capacity": "2", "values": ["ann", "bo"]}`},
		{http.MethodPost, players + ":addValue", `{"value": "cy"}`, 400, ``},
		{http.MethodPost, players + ":removeValue", `{"value": "ann"}`, 200, `{"name": "players", "capacity": "2", "values": ["bo"]}`},
		{http.MethodPost, players + ":removeValue", `{"value": "ann"}`, 404, ``},
	} {
		reply := call(step.method, step.path, step.body, step.status)
		if step.reply == "" {
			continue
		}
		var got, want any
		must(json.Unmarshal(reply, &got))
		must(json.Unmarshal([]byte(step.reply), &want))
		if !reflect.DeepEqual(got, want) {
			log.Fatalf("%s %s %s gave %s, not %s", step.method, step.path, step.body, reply, step.reply)
		}
	}
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
