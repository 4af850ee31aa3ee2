package graph

// The files and folders that assets write.
const (
	MetadataFile   = "metadata.json"
	BootstrapFile  = "bootstrap.ign"
	KubeconfigFile = "auth/kubeconfig"
	CAFile         = "auth/ca.crt"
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

// SchedulerFile says whether the masters run pods.
const SchedulerFile = ManifestsFolder + "/cluster-scheduler-02-config.yml"

const configRecordFile = ManifestsFolder + "/cluster-config.yaml"
