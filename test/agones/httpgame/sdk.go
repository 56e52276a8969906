package main

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"os"
	"strings"

	"github.com/gorilla/websocket"
)

var sdk = "localhost:" + os.Getenv("AGONES_SDK_HTTP_PORT")

type gameServer struct {
	ObjectMeta struct {
		Name        string
		Annotations map[string]string
	} `json:"object_meta"`
	Spec struct {
		Health struct {
			PeriodSeconds int `json:"period_seconds"`
		}
	}
	Status struct {
		State string
		Ports []struct{ Port int }
	}
}

func send(method, path, body string) *http.Response {
	request, err := http.NewRequestWithContext(context.Background(), method, "http://"+sdk+path, strings.NewReader(body))
	must(err)
	response, err := http.DefaultClient.Do(request)
	must(err)
	return response
}

func call(method, path, body string, status int) []byte {
	response := send(method, path, body)
	reply, err := io.ReadAll(response.Body)
	must(err)
	must(response.Body.Close())
	if response.StatusCode != status {
		log.Fatalf("%s %s %s gave %s, not %d: %s", method, path, body, response.Status, status, reply)
	}
	return reply
}

func post(path, body string) { call(http.MethodPost, path, body, http.StatusOK) }

func put(path, key, value string) {
	body, err := json.Marshal(map[string]string{"key": key, "value": value})
	must(err)
	call(http.MethodPut, path, string(body), http.StatusOK)
}

// watch returns the next message of a watch.
type watch func() ([]byte, error)

func watchLines() watch {
	lines := bufio.NewReader(send(http.MethodGet, "/watch/gameserver", "").Body) //nolint:bodyclose // It lasts as long as the game.
	return func() ([]byte, error) { return lines.ReadBytes('\n') }
}

func watchWebSocket() watch {
	conn, _, err := websocket.DefaultDialer.Dial("ws://"+sdk+"/watch/gameserver", nil) //nolint:bodyclose // The library sees to it.
	must(err)
	return func() ([]byte, error) {
		_, text, err := conn.ReadMessage()
		return text, err
	}
}

func (next watch) until(holds func(gameServer) bool) gameServer {
	for {
		text, err := next()
		must(err)
		var message struct{ Result gameServer }
		must(json.Unmarshal(text, &message))
		if holds(message.Result) {
			return message.Result
		}
	}
}
