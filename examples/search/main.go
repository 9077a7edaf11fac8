// Command search serves vector search over HTTP, from f16 embeddings that stay on the device.
//
//	go run ./examples/search [-embeddings FILE]
//	curl -d '{"vector": [1,0,0,0,0,0,0,0], "k": 3}' localhost:8080/search
//	curl -d '{"rows": [[9,0,0,0,0,0,0,0]]}' localhost:8080/rows
package main

import (
	"context"
	"flag"
	"log"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/vktensor/vktensor/engine"
	"github.com/vktensor/vktensor/tensor"
	"github.com/vktensor/vktensor/tensor/tensorfile"
)

func main() {
	address := flag.String("listen", "127.0.0.1:8080", "the address to serve on")
	path := flag.String("embeddings", "", "a file with one [rows width] tensor; without it, 100,000 random rows of width 8")
	spare := flag.Int("spare", 100_000, "rows that can be appended")
	flag.Parse()
	listener, err := net.Listen("tcp", *address)
	if err == nil {
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
		err = run(ctx, listener, *path, *spare)
		stop()
	}
	if err != nil {
		log.Fatal(err)
	}
}

func embeddings(path string) (*tensor.Array, error) {
	if path != "" {
		return tensorfile.Load(path, "")
	}
	random, values := rand.New(rand.NewPCG(1, 2)), make([]tensor.Float16, 100_000*8)
	for i := range values {
		values[i] = tensor.NewFloat16(float32(random.NormFloat64()))
	}
	return tensor.FromSlice(values, 100_000, 8)
}

// run serves until ctx ends, lets the requests in progress finish, and then closes the engine.
func run(ctx context.Context, listener net.Listener, path string, spare int) error {
	rows, err := embeddings(path)
	if err != nil {
		return err
	}
	e, err := engine.Open()
	if err != nil {
		return err
	}
	defer e.Close()
	x, err := newIndex(ctx, e, rows, spare)
	if err != nil {
		return err
	}
	log.Printf("serving %d rows of width %d from %s at http://%s", x.count.Load(), x.width, e.Device().Name, listener.Addr())
	server := &http.Server{Handler: x.handler(), ReadTimeout: 30 * time.Second, WriteTimeout: time.Minute}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	return server.Shutdown(grace)
}
