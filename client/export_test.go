package client

import "time"

// AgeKeys makes the fetched keys that much older.
func (c *Client) AgeKeys(by time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.fetched = c.fetched.Add(-by)
}

// VerifiedRoots is the memory of roots.
var VerifiedRoots = verifiedRoots
