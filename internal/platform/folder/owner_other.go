//go:build !unix

package folder

import "os"

// handOver has nothing to do where a new file inherits its folder's access.
func handOver(*os.File, string) error { return nil }
