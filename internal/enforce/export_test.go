package enforce

// Sendings counts the calls that are under Approved.
func (g *Gate) Sendings() (n int) {
	g.waiters.mu.Lock()
	defer g.waiters.mu.Unlock()
	for _, w := range g.waiters.byCall {
		n += w.sendings
	}
	return n
}
