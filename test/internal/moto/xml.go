package moto

import (
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// node is an element of an answer. All the services that we list speak XML, so one type reads them all.
type node struct {
	XMLName  xml.Name
	Text     string  `xml:",chardata"`
	Children []*node `xml:",any"`
}

func parse(r io.Reader) (*node, error) {
	root := &node{}
	err := xml.NewDecoder(r).Decode(root)
	root.walk(func(n *node) { n.XMLName.Space, n.Text = "", strings.TrimSpace(n.Text) })
	return root, err
}

func (n *node) walk(visit func(*node)) {
	visit(n)
	for _, child := range n.Children {
		child.walk(visit)
	}
}

// find returns the first element of that name at any depth, or an empty one.
func (n *node) find(name string) *node {
	var found *node
	n.walk(func(n *node) {
		if found == nil && n.XMLName.Local == name {
			found = n
		}
	})
	if found == nil {
		return &node{}
	}
	return found
}

// set replaces a child.
func (n *node) set(name, text string) {
	n.Children = slices.DeleteFunc(n.Children, func(child *node) bool { return child.XMLName.Local == name })
	n.Children = append(n.Children, &node{XMLName: xml.Name{Local: name}, Text: text})
}

func (n *node) mentions(text string) (found bool) {
	n.walk(func(n *node) { found = found || n.Text == text })
	return found
}

func (n *node) String() string {
	data, _ := xml.Marshal(n) // it was XML before
	return string(data)
}

// api is a service, and how its listings continue.
type api struct {
	name, version string
	// token is the request's parameter, and next the answer's element.
	token, next string
}

var (
	ec2         = api{"ec2", "2016-11-15", "NextToken", "nextToken"}
	autoscaling = api{"autoscaling", "2011-01-01", "NextToken", "NextToken"}
	elb         = api{"elasticloadbalancing", "2015-12-01", "Marker", "NextMarker"}
	classicELB  = api{"elasticloadbalancing", "2012-06-01", "Marker", "NextMarker"}
	iam         = api{"iam", "2010-05-08", "Marker", "Marker"}
	route53     = api{name: "route53"}
	s3          = api{name: "s3", token: "continuation-token", next: "ContinuationToken"}
)

// ask sends moto, which checks no signature, an action or else a path.
func (e Endpoint) ask(service api, what string, parameters url.Values) (*node, error) {
	request, err := http.NewRequest(http.MethodGet, string(e)+what, nil)
	if service.version != "" {
		form := url.Values{"Action": {what}, "Version": {service.version}}
		maps.Copy(form, parameters)
		request, err = http.NewRequest(http.MethodPost, string(e), strings.NewReader(form.Encode()))
	}
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("Authorization", fmt.Sprintf("AWS4-HMAC-SHA256 Credential=dummy/20250101/%s/%s/aws4_request, Signature=0", Region, service.name))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s %s: %s", service.name, what, response.Status)
	}
	return parse(response.Body)
}
