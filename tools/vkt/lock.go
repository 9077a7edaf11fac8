package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
)

// lockArchives waits until no other vkt is writing any of the archives. Adding a member reads the
// archive and then replaces it, so without that two runs would each keep only their own.
func lockArchives(ctx context.Context, files []outputFile) (unlock func(), err error) {
	var paths []string
	for _, file := range files {
		if isArchive(file.path) {
			paths = append(paths, realPath(file.path))
		}
	}
	slices.Sort(paths) // so that two runs cannot each hold what the other waits for
	var held []*flock.Flock
	unlock = func() {
		for _, lock := range held {
			release(lock)
		}
	}
	for _, path := range paths {
		lock, err := acquire(ctx, path)
		if err != nil {
			unlock()
			return nil, fmt.Errorf("locking %s: %w", path, err)
		}
		held = append(held, lock)
	}
	return unlock, nil
}

// acquire locks a file beside the archive, since the archive itself is replaced.
func acquire(ctx context.Context, archive string) (*flock.Flock, error) {
	const pause = 10 * time.Millisecond
	path := filepath.Join(filepath.Dir(archive), "."+filepath.Base(archive)+".lock")
	for {
		lock := flock.New(path, flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))
		if _, err := lock.TryLockContext(ctx, pause); err != nil {
			return nil, err
		}
		// The run before removes the file as it ends, and a lock on that one would exclude nobody.
		locked, err := lock.Stat()
		if current, _ := os.Stat(path); err == nil && current != nil && os.SameFile(locked, current) {
			return lock, nil
		}
		_ = lock.Unlock() // the process's end releases it too
		if err != nil {
			return nil, err
		}
	}
}

func release(lock *flock.Flock) {
	err := os.Remove(lock.Path())
	_ = lock.Unlock() // the process's end releases it too
	if err != nil {   // Windows removes only a file that nobody has open
		_ = os.Remove(lock.Path())
	}
}
