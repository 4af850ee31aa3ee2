package gcprig

import (
	"maps"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	linkPrefix    = "https://www.googleapis.com/compute/v1/"
	operationTime = 300 * time.Millisecond
)

var (
	link        = regexp.MustCompile(`^(?:https?://\S+/compute/v1/)?(projects/[^/]+/)?((?:global|regions|zones)/\S+)$`)
	labelFilter = regexp.MustCompile(`^labels\.([a-z0-9_-]+)="([a-z0-9_-]*)"$`)
)

// pathOf is empty for text that is no link.
func pathOf(text, project string) string {
	switch parts := link.FindStringSubmatch(text); {
	case parts == nil:
		return ""
	case parts[1] == "":
		return "projects/" + project + "/" + parts[2]
	default:
		return parts[1] + parts[2]
	}
}

func kindOf(resource string) string { return path.Base(path.Dir(resource)) }

// scopeOf is the path of the resource's zone or region, or its project's "global".
func scopeOf(resource string) string { return path.Dir(path.Dir(resource)) }

func projectOf(resource string) string { return strings.Split(resource, "/")[1] }

func (c *Cloud) compute(call Call) (Object, *Failure) {
	parts := strings.Split(call.Method, ".")
	kind, verb := parts[1], parts[2]
	switch {
	case strings.HasSuffix(kind, "Operations") && (verb == "get" || verb == "wait"):
		if op := c.operations[strings.TrimSuffix(call.path, "/wait")]; op != nil {
			return op, nil
		}
		return nil, notFound(call.path)
	case verb == "get" || verb == "getFromFamily":
		// An ID may stand for the name.
		for _, o := range c.children(path.Dir(call.path)) {
			if o.Text("id") == path.Base(call.path) {
				return o, nil
			}
		}
		return c.get(call.path)
	case verb == "list":
		return page(call, "items", c.children(call.path)), nil
	case verb == "aggregatedList":
		return c.aggregate(call, kind)
	case verb == "insert":
		return c.insert(call)
	}
	target := strings.TrimSuffix(call.path, "/"+verb)
	resource, failure := c.get(target)
	if failure != nil {
		return nil, failure
	} else if c.unready[target] && !strings.HasPrefix(verb, "list") {
		return nil, refuse(http.StatusBadRequest, "resourceNotReady", "The resource '%s' is not ready", target)
	}
	switch verb {
	case "delete":
		if failure := c.checkUnused(target); failure != nil {
			return nil, failure
		}
		return c.operate(call, target, func() { c.remove(target) }), nil
	case "patch", "update", "setLabels":
		if failure := c.resolveLinks(call.Body, call.project); failure != nil {
			return nil, failure
		}
		return c.operate(call, target, func() { update(resource, call, verb) }), nil
	}
	return c.act(call, verb, target)
}

func update(resource Object, call Call, verb string) {
	if verb == "update" {
		delete(resource, "backends")
	}
	maps.Copy(resource, call.Body)
}

func (c *Cloud) aggregate(call Call, kind string) (Object, *Failure) {
	filter := labelFilter.FindStringSubmatch(call.query.Get("filter"))
	if call.query.Has("filter") && filter == nil {
		return c.unknown(call)
	}
	reply := page(call, "items", slices.DeleteFunc(c.all(call.project, kind), func(o Object) bool { return filter != nil && o.Text("labels."+filter[1]) != filter[2] }))
	scopes := Object{"zones/europe-west1-b": Object{"warning": Object{"code": "NO_RESULTS_ON_PAGE"}}}
	for _, o := range reply["items"].([]Object) {
		scope := strings.SplitN(scopeOf(pathOf(o.Text("selfLink"), "")), "/", 3)[2]
		before, _ := asObject(scopes[scope])[kind].([]Object)
		scopes[scope] = Object{kind: append(before, o)}
	}
	reply["items"] = scopes
	return reply, nil
}

// all returns a kind of Compute Engine's from every scope. An empty project means all.
func (c *Cloud) all(project, kind string) (found []Object) {
	for _, p := range c.paths(func(p string) bool {
		return kindOf(p) == kind && strings.HasPrefix(p, "projects/") && (project == "" || projectOf(p) == project)
	}) {
		found = append(found, c.store[p])
	}
	return found
}

func (c *Cloud) insert(call Call) (Object, *Failure) {
	target := call.path + "/" + call.Body.Text("name")
	if failure := c.create(target, call.Body); failure != nil {
		return nil, failure
	}
	c.unready[target] = true
	if call.late != nil {
		c.remove(target)
	}
	return c.operate(call, target, func() { delete(c.unready, target) }), nil
}

func (c *Cloud) create(target string, o Object) *Failure {
	if c.store[target] != nil {
		return refuse(http.StatusConflict, "alreadyExists", "The resource '%s' already exists", target)
	} else if path.Base(scopeOf(target)) != "global" && c.store[scopeOf(target)] == nil {
		return notFound(scopeOf(target))
	}
	delete(o, "region")
	delete(o, "zone")
	if failure := c.resolveLinks(o, projectOf(target)); failure != nil {
		return failure
	}
	if failure := c.complete(target, o); failure != nil {
		return failure
	}
	c.put(target, o)
	return nil
}

// put stores a resource of Compute Engine as it is.
func (c *Cloud) put(target string, o Object) {
	maps.Copy(o, Object{"name": path.Base(target), "id": c.nextID(), "creationTimestamp": now(), "selfLink": linkPrefix + target})
	if scope := kindOf(scopeOf(target)); scope == "regions" || scope == "zones" {
		o[strings.TrimSuffix(scope, "s")] = linkPrefix + scopeOf(target)
	}
	if kindOf(target) == "machineTypes" {
		o["zone"] = path.Base(scopeOf(target))
	}
	c.store[target] = o
}

// resolveLinks makes each link whole, and fails if one leads nowhere.
func (c *Cloud) resolveLinks(o Object, project string) (failure *Failure) {
	delete(o, "region")
	eachText(o, func(text string) string {
		target := pathOf(text, project)
		switch {
		case target == "":
			return text
		case c.store[target] == nil:
			failure = notFound(target)
		case c.unready[target]:
			failure = refuse(http.StatusBadRequest, "resourceNotReady", "The resource '%s' is not ready", target)
		}
		return linkPrefix + target
	})
	return failure
}

func (c *Cloud) checkUnused(target string) *Failure {
	parts := []string{linkPrefix + target, c.store[target].Text("instanceGroup")}
	if kindOf(target) == "addresses" {
		parts[1] = c.store[target].Text("address")
	}
	for _, other := range c.paths(func(p string) bool { return strings.HasPrefix(p, "projects/") }) {
		used := false
		eachText(c.store[other], func(text string) string {
			used = used || slices.Contains(parts, text) && text != ""
			return text
		})
		if used && other != target && linkPrefix+other != parts[1] {
			return refuse(http.StatusBadRequest, "resourceInUseByAnotherResource", "The resource '%s' is already being used by '%s'", target, other)
		}
	}
	return nil
}

// operate returns an operation that makes a change when it ends.
func (c *Cloud) operate(call Call, target string, change func()) Object {
	name := "operation-" + c.nextID()
	own := scopeOf(target) + "/operations/" + name
	op := Object{"name": name, "status": "RUNNING", "selfLink": linkPrefix + own, "targetLink": linkPrefix + target, "targetId": c.store[target]["id"]}
	if scope := kindOf(scopeOf(target)); scope == "regions" || scope == "zones" {
		op[strings.TrimSuffix(scope, "s")] = linkPrefix + scopeOf(target)
	}
	c.operations[own] = op
	c.later(func() {
		if op["status"] = "DONE"; call.late == nil {
			change()
			return
		}
		op["httpErrorStatusCode"] = call.late.Code
		op["error"] = Object{"errors": []Object{{"code": call.late.Reason, "message": call.late.Message}}}
	})
	return op
}

func (c *Cloud) later(change func()) {
	time.AfterFunc(operationTime, func() {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		change()
	})
}
