package process

import "al.essio.dev/pkg/shellescape"

// Quote joins words into a line that a POSIX shell reads back as those words.
func Quote(words ...string) string { return shellescape.QuoteCommand(words) }
