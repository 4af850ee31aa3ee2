apiVersion: v1
baseDomain: example.com
metadata: {name: demo}
publish: Internal
addons: []
platform:
  aws:
    region: us-gov-west-1
    userTags: {costCenter: 7536, release: 1.10}
    subnets: [subnet-1, subnet-2]
    serviceEndpoints: [{name: ec2, url: "https://user:hunter2@ec2.example.com"}]
    defaultMachinePlatform:
      rootVolume: {type: io2, iops: 4000, size: 200, kmsKeyARN: "arn:aws:kms:key"}
compute:
- platform:
    aws:
      type: m5.large
      zones: [us-gov-west-1a]
      amiID: ami-1
      spotMarketOptions: {}
      additionalSecurityGroupIDs: [sg-1]
      targetGroupARNs: ["arn:aws:group"]
