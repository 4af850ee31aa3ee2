package gcprig

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"maps"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
)

// TokenPrefix starts every access token.
const TokenPrefix = "dummy-token-"

func (c *Cloud) writeCredentials() (env []string) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(c.t, err)
	data, err := json.Marshal(Object{
		"type": "service_account", "project_id": Project, "client_email": "installer@" + Project + ".iam.gserviceaccount.com", "token_uri": c.url + "/token",
		"private_key": string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})),
	})
	require.NoError(c.t, err)
	file := filepath.Join(c.t.TempDir(), "key.json")
	require.NoError(c.t, os.WriteFile(file, data, 0o600))
	return []string{"GOOGLE_APPLICATION_CREDENTIALS=" + file}
}

// newToken makes one that can only read a bucket, if that is not empty.
func (c *Cloud) newToken(bucket string) string {
	token := TokenPrefix + rand.Text()
	c.tokens[token] = bucket
	return token
}

// Grant replaces the caller's permissions in a project.
func (c *Cloud) Grant(project string, permissions []string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.granted[project] = permissions
}

func (c *Cloud) authorize(r *http.Request, call Call) *Failure {
	token, given := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	bucket, known := c.tokens[token]
	project, permission := call.project, permissionOf(call.Method)
	if name, ok := strings.CutPrefix(call.path, "b/"); ok {
		project = c.store["storage/b/"+strings.Split(name, "/")[0]].Text("projectNumber")
		project = projectNumbered(c.granted, project)
	}
	switch {
	case call.Method == "sts.token" && !given:
		return nil
	case call.Method == "sts.token" || !known:
		return refuse(http.StatusUnauthorized, "authError", "Request had invalid authentication credentials")
	case bucket != "" && (call.Method != "storage.objects.get" || !strings.HasPrefix(call.path, "b/"+bucket+"/")):
		return refuse(http.StatusForbidden, "forbidden", "The token's access boundary does not allow this")
	case permission == "" || project == "" || slices.Contains(slices.Collect(maps.Values(imageProjects)), project):
		return nil
	case !slices.Contains(c.granted[project], permission):
		return refuse(http.StatusForbidden, "forbidden", "Required '%s' permission for 'projects/%s'", permission, project)
	}
	return nil
}

func projectNumbered(granted map[string][]string, number string) string {
	for project := range granted {
		if numberOf(project) == number {
			return project
		}
	}
	return ""
}

// permissionOf gives a method's own permission, and not those for the resources that its request refers to.
func permissionOf(method string) string {
	parts := strings.Split(method, ".")
	api, kind, verb := parts[0], parts[len(parts)-2], parts[len(parts)-1]
	switch verb {
	case "testIamPermissions":
		return ""
	case "insert":
		verb = "create"
	case "aggregatedList", "listManagedInstances", "listInstances":
		verb = "list"
	case "wait", "getFromFamily", "getHealth", "batchGet":
		verb = "get"
	case "patch", "resize", "addInstances", "removeInstances", "deleteInstances", "startInstances", "stopInstances":
		verb = "update"
	}
	return api + "." + strings.Replace(kind, "regionInstanceGroup", "instanceGroup", 1) + "." + verb
}

var (
	accountID = regexp.MustCompile(`^[a-z][a-z0-9-]{4,28}[a-z0-9]$`)
	boundary  = regexp.MustCompile(`^//storage\.googleapis\.com/projects/_/buckets/(.+)$`)
)

func (c *Cloud) accounts(call Call) (Object, *Failure) {
	key := "iam/" + call.path
	switch call.Method {
	case "iam.projects.serviceAccounts.create":
		email := call.Body.Text("accountId") + "@" + call.project + ".iam.gserviceaccount.com"
		if !accountID.MatchString(call.Body.Text("accountId")) {
			return nil, invalid("The account ID must have 6 to 30 characters")
		} else if c.store[key+"/"+email] != nil {
			return nil, refuse(http.StatusConflict, "alreadyExists", "Service account %s already exists", email)
		}
		account := asObject(call.Body["serviceAccount"])
		maps.Copy(account, Object{"name": call.path + "/" + email, "email": email, "projectId": call.project, "uniqueId": c.nextID()})
		c.store[key+"/"+email] = account
		return account, nil
	case "iam.projects.serviceAccounts.get":
		return c.get(key)
	case "iam.projects.serviceAccounts.list":
		return page(call, "accounts", c.children(key)), nil
	case "iam.projects.serviceAccounts.delete":
		_, failure := c.get(key)
		delete(c.store, key)
		return Object{}, failure
	case "cloudresourcemanager.projects.testIamPermissions":
		asked := call.Body.Texts("permissions")
		if len(asked) > 100 {
			return nil, invalid("At most 100 permissions can be tested")
		}
		return Object{"permissions": slices.DeleteFunc(asked, func(p string) bool { return !slices.Contains(c.granted[call.project], p) })}, nil
	case "serviceusage.services.batchGet":
		var services []Object
		for _, name := range call.query["names"] {
			state := "DISABLED"
			if c.store["serviceusage/"+name] != nil {
				state = "ENABLED"
			}
			services = append(services, Object{"name": "projects/" + numberOf(call.project) + "/services/" + path.Base(name), "state": state})
		}
		return Object{"services": services}, nil
	case "sts.token":
		bucket := boundary.FindStringSubmatch(parse("%s", call.Body.Text("options")).Text("accessBoundary.accessBoundaryRules.availableResource"))
		if limit, known := c.tokens[call.Body.Text("subjectToken")]; !known || limit != "" || bucket == nil {
			return nil, invalid("invalid_request")
		}
		return Object{"access_token": c.newToken(bucket[1]), "token_type": "Bearer"}, nil
	}
	return c.unknown(call)
}
