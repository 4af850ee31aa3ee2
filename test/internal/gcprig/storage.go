package gcprig

import (
	"maps"
	"net/http"
	"slices"
	"strings"
)

func (c *Cloud) storage(call Call) (Object, *Failure) {
	key := "storage/" + call.path
	if parts := strings.Split(call.path, "/"); len(parts) > 1 && c.store["storage/b/"+parts[1]] == nil {
		return nil, notFound(call.path)
	}
	switch call.Method {
	case "storage.buckets.insert":
		key += "/" + call.Body.Text("name")
		if c.store[key] != nil {
			return nil, refuse(http.StatusConflict, "conflict", "The requested bucket name is not available")
		}
		maps.Copy(call.Body, Object{"timeCreated": now(), "projectNumber": numberOf(call.project)})
		c.store[key] = call.Body
		return call.Body, nil
	case "storage.buckets.list":
		return page(call, "items", slices.DeleteFunc(c.children(key), func(b Object) bool {
			return b.Text("projectNumber") != numberOf(call.project) || !strings.HasPrefix(b.Text("name"), call.query.Get("prefix"))
		})), nil
	case "storage.objects.insert":
		key += "/" + call.query.Get("name")
		c.store[key], c.content[key] = Object{"name": call.query.Get("name"), "generation": c.nextID()}, call.raw
		return c.store[key], nil
	case "storage.objects.get":
		return c.get(key)
	case "storage.objects.list":
		return page(call, "items", c.children(key)), nil
	case "storage.buckets.delete", "storage.objects.delete":
		if len(c.children(key+"/o")) > 0 {
			return nil, refuse(http.StatusConflict, "conflict", "The bucket you tried to delete is not empty")
		}
		_, failure := c.get(key)
		delete(c.store, key)
		delete(c.content, key)
		return nil, failure
	}
	return c.unknown(call)
}
