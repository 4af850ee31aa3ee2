"""moto's server, made to keep the tags that a bucket is created with, as S3 does."""

import sys
from xml.etree import ElementTree

from flask import request
from moto.s3.models import FakeBucket, S3Backend
from moto.server import main

create_bucket = S3Backend.create_bucket


def create_tagged_bucket(backend: S3Backend, name: str, region: str) -> FakeBucket:
    bucket = create_bucket(backend, name, region)
    if request.data:
        tags = ElementTree.fromstring(request.data).iterfind(".//{*}Tag")
        backend.put_bucket_tagging(name, {tag.findtext("{*}Key", ""): tag.findtext("{*}Value", "") for tag in tags})
    return bucket


S3Backend.create_bucket = create_tagged_bucket
main(sys.argv[1:])
