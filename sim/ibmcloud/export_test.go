package ibmcloud

// AgeDeletions makes it as if each load balancer's deletion had begun long enough ago to be over.
func (c *Cloud) AgeDeletions() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, b := range c.balancers {
		if !b.goneAt.IsZero() {
			b.goneAt = b.goneAt.Add(-balancerGoesIn)
		}
	}
}
