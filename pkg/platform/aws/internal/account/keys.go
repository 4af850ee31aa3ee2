package account

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/google/renameio/v2"
)

var (
	accessKeyID = regexp.MustCompile(`^AKIA[A-Z0-9]{12,124}$`)
	secretKey   = regexp.MustCompile(`^[A-Za-z0-9/+=]{40,}$`)
)

// Profile is the one that the SDK reads.
func Profile() string {
	return cmp.Or(os.Getenv("AWS_PROFILE"), os.Getenv("AWS_DEFAULT_PROFILE"), config.DefaultSharedConfigProfile)
}

// CredentialsFile is the one that the SDK reads.
func CredentialsFile() string {
	return cmp.Or(os.Getenv("AWS_SHARED_CREDENTIALS_FILE"), config.DefaultSharedCredentialsFilename())
}

// SaveKeys adds an IAM user's keys to a profile of a credentials file. Every byte that was there stays.
func SaveKeys(path, profile, id, secret string) error {
	if !accessKeyID.MatchString(id) || !secretKey.MatchString(secret) {
		return errors.New("those are not an IAM user's keys: the ID starts with AKIA, and the secret has 40 characters. " +
			"Temporary keys belong in the environment, with AWS_SESSION_TOKEN")
	}
	// Renaming over a link would cut it.
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	} else if info, _ := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		err = fmt.Errorf("%s is no regular file; point AWS_SHARED_CREDENTIALS_FILE at one", path)
	}
	if err != nil {
		return err
	}
	before, after := splitAtProfile(string(content), profile)
	if section, _, _ := strings.Cut("\n"+after, "\n["); strings.Contains(section, "aws_access_key_id") {
		return fmt.Errorf("the profile %s in %s already has an aws_access_key_id; correct it there", profile, path)
	}
	return renameio.WriteFile(path, fmt.Appendf(nil, "%saws_access_key_id = %s\naws_secret_access_key = %s\n%s", before, id, secret, after), 0o600)
}

// splitAtProfile cuts after the profile's header, which it adds if need be. A second one would break the AWS CLI.
func splitAtProfile(content, profile string) (before, after string) {
	if content != "" && !strings.HasSuffix(content, "\n") {
		content += "\n"
	}
	header := regexp.MustCompile(`(?m)^[ \t]*\[[ \t]*` + regexp.QuoteMeta(profile) + `[ \t]*\].*\n`).FindStringIndex(content)
	if header == nil {
		return content + "[" + profile + "]\n", ""
	}
	return content[:header[1]], content[header[1]:]
}
