package scenario

import (
	"fmt"
	"time"
)

// maxDuration is far beyond any real bound, and keeps sums of durations from overflowing.
const maxDuration = 24 * time.Hour

// Duration is a positive length of time, written like 500ms, 30s or 2m.
type Duration time.Duration

// UnmarshalText parses a duration.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if err != nil {
		return fmt.Errorf("%q is not a duration; write a number and a unit, such as 500ms, 30s or 2m", text)
	}
	if parsed <= 0 || parsed > maxDuration {
		return fmt.Errorf("%q is out of range; use more than 0s and at most 24h", text)
	}
	*d = Duration(parsed)
	return nil
}

// MarshalText is the inverse of UnmarshalText.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

func (d Duration) String() string { return time.Duration(d).String() }
