package main

import (
	"bytes"
	"context"
	"encoding/json"
	"net"
	"net/http"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/vktensor/vktensor/reference"
	"github.com/vktensor/vktensor/tensor"
	"github.com/vktensor/vktensor/tensor/tensorfile"
)

func post[Out, In any](t *testing.T, url string, in In) (out Out, status int) {
	body, _ := json.Marshal(in)
	reply, err := http.Post(url, "application/json", bytes.NewReader(body))
	if !assert.NoError(t, err) {
		return out, 0
	}
	defer reply.Body.Close()
	if reply.StatusCode == http.StatusOK {
		assert.NoError(t, json.NewDecoder(reply.Body).Decode(&out))
	}
	return out, reply.StatusCode
}

func TestService(t *testing.T) {
	rows, err := embeddings("")
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "embeddings.npy")
	require.NoError(t, tensorfile.Save(path, rows))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	done, url := make(chan error), "http://"+listener.Addr().String()
	go func() { done <- run(ctx, listener, path, 4) }()

	vector := []float32{1, -2, 0.5, 0, 0, 3, 0, 1}
	query, _ := tensor.FromSlice(vector, 8)
	scores, err := reference.MatMul(reference.Product{A: reference.Of(rows), B: reference.Of(query), Alpha: 1}, reference.Output{DType: tensor.F32})
	require.NoError(t, err)
	values, places, err := reference.TopK(scores.Array(), 5)
	require.NoError(t, err)

	// The new rows score 0 against this query, so its answer holds while they arrive.
	var group sync.WaitGroup
	for i := range 4 {
		group.Go(func() {
			_, status := post[appendReply](t, url+"/rows", appendRequest{[][]float32{{0, 0, 0, float32(100 + i), 0, 0, 0, 0}}})
			assert.Equal(t, http.StatusOK, status)
		})
		group.Go(func() {
			matches, _ := post[[]match](t, url+"/search", searchRequest{vector, 5})
			assert.Len(t, matches, 5)
			for i, m := range matches {
				assert.EqualValues(t, places.Float64s()[i], m.Row)
				assert.InDelta(t, values.Float64s()[i], m.Score, 1e-5)
			}
		})
	}
	group.Wait()
	matches, _ := post[[]match](t, url+"/search", searchRequest{[]float32{0, 0, 0, 1, 0, 0, 0, 0}, 4})
	require.Len(t, matches, 4)
	for i, m := range matches {
		require.EqualValues(t, 103-i, m.Score)
		require.GreaterOrEqual(t, m.Row, int32(100_000))
	}

	for want, added := range map[int][]float32{
		http.StatusInsufficientStorage: vector, http.StatusBadRequest: {1e9, 0, 0, 0, 0, 0, 0, 0}, http.StatusRequestEntityTooLarge: make([]float32, maxRequestBytes/2),
	} {
		_, status := post[appendReply](t, url+"/rows", appendRequest{[][]float32{added}})
		require.Equal(t, want, status)
	}
	http.DefaultClient.CloseIdleConnections()
	stop()
	require.NoError(t, <-done)
}
