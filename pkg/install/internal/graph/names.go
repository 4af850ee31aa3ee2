package graph

// The files and folders that assets write.
const (
	MetadataFile   = "metadata.json"
	BootstrapFile  = "bootstrap.ign"
	KubeconfigFile = "auth/kubeconfig"
	PasswordFile   = "auth/kubeadmin-password"
	KubectlFile    = "bin/kubectl"
	IgnitionSuffix = ".ign"

	TemplatesFolder = "templates"
	ManifestsFolder = "manifests"
	OpenshiftFolder = "openshift"
	SnapshotsFolder = "snapshots"
	ReleaseFolder   = "release"
)

// AgentRightsFile gives the agents their rights in the API.
const AgentRightsFile = ManifestsFolder + "/cluster-agent-rbac.yaml"

const (
	configRecordFile = ManifestsFolder + "/cluster-config.yaml"
	schedulerFile    = ManifestsFolder + "/cluster-scheduler-02-config.yml"
)
