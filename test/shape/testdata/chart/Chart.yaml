apiVersion: v2
name: shop
description: What everyday charts assume of a cluster
version: 0.1.0
