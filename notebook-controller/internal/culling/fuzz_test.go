package culling

import (
	"strconv"
	"strings"
	"testing"
	"time"
)

func FuzzAnIdleTimeIsPositiveAndWithinTheCap(f *testing.F) {
	for _, text := range []string{
		"", "90", "1440", "2h", " 2H\r\n", "1h 30m", "never", "NEVER", "0", "-1", "-5", "1.5", "153722868", "9223372036854775807ns", "1d", "٣",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		options := DefaultOptions()
		options.maxIdleTime = limit(48 * time.Hour)
		inForce, flaw := options.idleTimeFor(map[string]string{idleTimeAnnotation: text})
		if inForce <= 0 || inForce > options.maxIdleTime {
			t.Errorf("%q gives %s", text, inForce)
		}
		parsed, err := parseLimit(text)
		if again, againErr := parseLimit(" " + strings.ToLower(text) + "\r\n"); again != parsed || (err == nil) != (againErr == nil) {
			t.Errorf("%q gives %s, and %s in lower case with spaces", text, parsed, again)
		}
		if err != nil {
			if strings.TrimSpace(text) != "" && (flaw == "" || inForce != options.maxIdleTime) {
				t.Errorf("%q is unreadable, and gives %s with the warning %q", text, inForce, flaw)
			}
			return
		}
		if minutes, err := strconv.ParseInt(text, 10, 64); err == nil && int64(time.Duration(parsed)/time.Minute) != minutes {
			t.Errorf("%q minutes are %s", text, parsed)
		}
		if again, err := parseLimit(parsed.String()); parsed <= 0 || err != nil || again != parsed {
			t.Errorf("%q is printed as %s, which gives %s, %v", text, parsed, again, err)
		}
	})
}
