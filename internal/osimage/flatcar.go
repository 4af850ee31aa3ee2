package osimage

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Flatcar's stable releases that matter to us.
const (
	// OldestFlatcar is the first that reads Ignition's spec 3.3.
	OldestFlatcar = 3227
	// OldestFlatcarForNova is the first whose partition table Nova 2024.2 and later accept.
	OldestFlatcarForNova = 4459
)

var flatcarVersion = regexp.MustCompile(`(?:^|[^\d.])(\d{4})\.\d\.\d`)

// FlatcarRelease finds a release's number in a name or URL that mentions Flatcar, such as 3975 in flatcar-3975.2.0.img.
func FlatcarRelease(name string) (number int, found bool) {
	match := flatcarVersion.FindStringSubmatch(name)
	if match == nil || !strings.Contains(strings.ToLower(name), "flatcar") {
		return 0, false
	}
	number, _ = strconv.Atoi(match[1]) // four digits
	return number, true
}

// CheckFlatcar refuses a name that shows a Flatcar too old to read our configs.
func CheckFlatcar(name string) error {
	if number, found := FlatcarRelease(name); found && number < OldestFlatcar {
		return fmt.Errorf("this is Flatcar %d, which cannot read Ignition's spec 3.3; use %d.2.0 or later", number, OldestFlatcar)
	}
	return nil
}
