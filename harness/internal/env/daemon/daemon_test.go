package daemon

import (
	"os"
	"testing"
)

func TestAStateFileThatIsNotSimctlsStays(t *testing.T) {
	for _, text := range []string{"notes", `{"mine": true}`} {
		h := Home(t.TempDir())
		if err := os.WriteFile(h.path("state.json"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		_, stopErr := h.Stop(t.Context())
		_, _, listenErr := h.Listen(t.Context(), t.TempDir())
		if kept, _ := os.ReadFile(h.path("state.json")); stopErr == nil || listenErr == nil || string(kept) != text {
			t.Errorf("%q became %q, with %v and %v", text, kept, stopErr, listenErr)
		}
	}
}
