package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/vktensor/vktensor/tensor"
)

const (
	maxRequestBytes = 4 << 20
	maxK            = 100
	largestF16      = 65504
)

var errBadRequest = errors.New("bad request")

type searchRequest struct {
	Vector []float32 `json:"vector"`
	K      int       `json:"k"`
}

type appendRequest struct {
	Rows [][]float32 `json:"rows"`
}

type appendReply struct {
	First int `json:"first"`
}

func (x *index) handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /search", jsonHandler(func(r *http.Request, in searchRequest) ([]match, error) {
		if in.K < 1 || in.K > maxK {
			return nil, fmt.Errorf("%w: k must be from 1 to %d", errBadRequest, maxK)
		}
		if err := x.check(in.Vector); err != nil {
			return nil, err
		}
		return x.search(r.Context(), in.Vector, in.K)
	}))
	mux.Handle("POST /rows", jsonHandler(func(r *http.Request, in appendRequest) (appendReply, error) {
		if err := x.check(in.Rows...); err != nil {
			return appendReply{}, err
		}
		rows, err := tensor.FromSlice(slices.Concat(in.Rows...), len(in.Rows), x.width)
		if err != nil {
			return appendReply{}, err
		}
		first, err := x.append(r.Context(), rows)
		return appendReply{first}, err
	}))
	return mux
}

// check keeps out values that f16 cannot hold: one infinite row would spoil every later search.
func (x *index) check(vectors ...[]float32) error {
	for _, v := range vectors {
		if len(v) != x.width || slices.Max(v) > largestF16 || slices.Min(v) < -largestF16 {
			return fmt.Errorf("%w: a vector needs %d numbers, each within ±%d", errBadRequest, x.width, largestF16)
		}
	}
	return nil
}

func jsonHandler[In, Out any](serve func(*http.Request, In) (Out, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var in In
		var out Out
		err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxRequestBytes)).Decode(&in)
		if err != nil {
			err = fmt.Errorf("%w: %w", errBadRequest, err)
		} else {
			out, err = serve(r, in)
		}
		switch tooLarge := new(http.MaxBytesError); {
		case errors.As(err, &tooLarge):
			http.Error(w, err.Error(), http.StatusRequestEntityTooLarge)
		case errors.Is(err, errBadRequest):
			http.Error(w, err.Error(), http.StatusBadRequest)
		case errors.Is(err, errFull):
			http.Error(w, err.Error(), http.StatusInsufficientStorage)
		case err != nil:
			http.Error(w, err.Error(), http.StatusInternalServerError)
		default:
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(out) // the client has gone
		}
	}
}
