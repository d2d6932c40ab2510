package owned

import "sync"

// creates lists the creates whose answer is still out. The watch often reports a new child first,
// and only the answer tells whether that report is a mere echo.
type creates struct {
	mutex   sync.Mutex
	waiting map[childKey][]func()
}

// begin marks a create as under way until end is called.
func (c *creates) begin(key childKey) (end func()) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.waiting == nil {
		c.waiting = map[childKey][]func(){}
	}
	if _, underWay := c.waiting[key]; !underWay {
		c.waiting[key] = nil
	}
	return func() {
		c.mutex.Lock()
		waiting := c.waiting[key]
		delete(c.waiting, key)
		c.mutex.Unlock()
		for _, do := range waiting {
			do()
		}
	}
}

// after calls do once no create of the child is under way, which may be at once.
func (c *creates) after(key childKey, do func()) {
	c.mutex.Lock()
	waiting, underWay := c.waiting[key]
	if underWay {
		c.waiting[key] = append(waiting, do)
	}
	c.mutex.Unlock()
	if !underWay {
		do()
	}
}
