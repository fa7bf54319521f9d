package process

import "bytes"

// maxLine bounds the memory that a child without newlines can take.
const maxLine = 1 << 20

// Lines is a writer that passes each whole line to a function, which must not keep it.
type Lines struct {
	Each    func(line []byte)
	partial []byte
}

func (l *Lines) Write(data []byte) (int, error) {
	for line := range bytes.Lines(data) {
		whole := line[len(line)-1] == '\n'
		if len(l.partial) > 0 || !whole {
			l.partial = append(l.partial, line...)
			line = l.partial
		}
		if whole || len(line) > maxLine {
			l.Each(bytes.TrimSuffix(line, []byte("\n")))
			l.partial = l.partial[:0]
		}
	}
	return len(data), nil
}
