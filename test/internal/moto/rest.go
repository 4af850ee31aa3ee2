package moto

import (
	"net/http"
	"regexp"
)

// restActions has the permissions behind the requests of the services that name no action. The first match counts.
var restActions = map[string][]struct{ request, action string }{
	"route53": {
		{`^GET .*/hostedzone\?`, "ListHostedZones"},
		{`^POST .*/hostedzone\?`, "CreateHostedZone"},
		{`^GET .*/hostedzone/\w+\?`, "GetHostedZone"},
		{`^DELETE .*/hostedzone/\w+\?`, "DeleteHostedZone"},
		{`^GET .*/rrset`, "ListResourceRecordSets"},
		{`^POST .*/rrset`, "ChangeResourceRecordSets"},
		{`^GET .*/change/`, "GetChange"},
		{`^GET .*/tags/`, "ListTagsForResource"},
		{`^POST .*/tags/hostedzone/`, "ChangeTagsForResource"},
	},
	"s3": {
		{`^GET /v20180820/tags/`, "ListTagsForResource"},
		{`^POST /v20180820/tags/`, "TagResource"},
		{`^GET /\?`, "ListAllMyBuckets"},
		{`^PUT /[^/]+/?\?$`, "CreateBucket"},
		{`^HEAD /[^/]+/?\?$`, "ListBucket"},
		{`^DELETE /[^/]+/?\?$`, "DeleteBucket"},
		{`^GET /[^/]+/?\?.*\bversions=`, "ListBucketVersions"},
		{`^POST /[^/]+/?\?delete=`, "DeleteObjectVersion"},
		{`^GET /[^/]+/?\?accelerate=`, "GetAccelerateConfiguration"},
		{`^GET /[^/]+/?\?acl=`, "GetBucketAcl"},
		{`^GET /[^/]+/?\?cors=`, "GetBucketCORS"},
		{`^GET /[^/]+/?\?encryption=`, "GetEncryptionConfiguration"},
		{`^GET /[^/]+/?\?lifecycle=`, "GetLifecycleConfiguration"},
		{`^GET /[^/]+/?\?logging=`, "GetBucketLogging"},
		{`^GET /[^/]+/?\?object-lock=`, "GetBucketObjectLockConfiguration"},
		{`^GET /[^/]+/?\?policy=`, "GetBucketPolicy"},
		{`^GET /[^/]+/?\?publicAccessBlock=`, "GetBucketPublicAccessBlock"},
		{`^PUT /[^/]+/?\?publicAccessBlock=`, "PutBucketPublicAccessBlock"},
		{`^GET /[^/]+/?\?replication=`, "GetReplicationConfiguration"},
		{`^GET /[^/]+/?\?requestPayment=`, "GetBucketRequestPayment"},
		{`^GET /[^/]+/?\?tagging=`, "GetBucketTagging"},
		{`^PUT /[^/]+/?\?tagging=`, "PutBucketTagging"},
		{`^GET /[^/]+/?\?versioning=`, "GetBucketVersioning"},
		{`^GET /[^/]+/?\?website=`, "GetBucketWebsite"},
		{`^GET /[^/]+/.+\?tagging=`, "GetObjectTagging"},
		{`^HEAD /[^/]+/.+\?$|^GET /.*x-id=GetObject$`, "GetObject"},
		{`^(PUT|POST) /[^/]+/.+\?.*(x-id=PutObject|uploads=|uploadId=)`, "PutObject"},
	},
}

// restAction returns the request itself if it knows no name for it, so that no policy has it.
func restAction(service string, r *http.Request) string {
	request := r.Method + " " + r.URL.Path + "?" + r.URL.Query().Encode()
	for _, known := range restActions[service] {
		if regexp.MustCompile(known.request).MatchString(request) {
			return known.action
		}
	}
	return request
}
