/** Labels, annotations and object names that users and stored state rely on. None of them can change. */
export const FIELD_MANAGER = 'bindata';
/** Holds the fields that spec.ignoreFields gives away, until someone else writes them. */
export const IGNORED_MANAGER = 'bindata-ignored';
/** Holds those fields of a restored object that were not ours. */
export const RESTORED_MANAGER = 'bindata-restored';
/** Holds the values that were made in the cluster, so that no later write of the payload removes them. */
export const GENERATED_MANAGER = 'bindata-generated';

export const INSTALLATION_LABEL = 'bindata.dev/installation';
export const KEEP_UNTIL_SYNCED = 'bindata.dev/keep-until-synced';

export const DEPLOYMENT_STAGE = 'bindata.dev/deployment-stage';
export const INFRASTRUCTURE_ONLY = 'infrastructure-only';
export const UPDATE_TARGET_STAGE = 'bindata.dev/update-target-stage';
export const UNMANAGED = 'bindata.dev/unmanaged';
export const ALLOW_DELETE = 'bindata.dev/allow-delete';
export const SECRET_HASHES = 'bindata.dev/secret-hashes';
/** On an Installation. Each new value has the hooks that failed tried again. */
export const RETRY_HOOKS = 'bindata.dev/retry-hooks';
/** On a hook's Job or Pod, the run that it belongs to. */
export const HOOK_RUN = 'bindata.dev/hook-run';
/** On a Secret, how its missing values are made. */
export const GENERATED = 'bindata.dev/generated';
/** On an object whose caBundle is made in the cluster, the generated Secret that holds it, as NAME/KEY. */
export const CA_FROM = 'bindata.dev/ca-from';
/** On an Installation that has records, its uid. A restored copy has another, and so knows to wait for them. */
export const RECORDED_UID = 'bindata.dev/recorded-uid';
/** On a Rollout, how far it has come, since a restore does not bring its status back. */
export const ROLLOUT_PROGRESS = 'bindata.dev/progress';
/** On the few objects of our own that have no record in the inventory. */
export const CONTENT_HASH = 'bindata.dev/hash';

/** On a Pod template, who issues its serving certificates. */
export const CERTIFICATE_ISSUER = 'bindata.dev/certificate-issuer';
/** On a webhook configuration or APIService, the operator's `ownCa`. */
export const OWN_CA = 'bindata.dev/own-ca';

/** Keeps a deleted ClusterServiceVersion, which OLM no longer acts on, until nothing depends on it. */
export const MIGRATING = 'bindata.dev/migrating';
/** On what OLM made, from its detaching until its adoption or deletion. The label names the Installation. */
export const LEFT_BY_OLM = 'bindata.dev/left-by-olm';
/** Beside that label, the operator that the object was made for. */
export const LEFT_FOR = 'bindata.dev/left-for';

export const INJECT_CA_FROM = 'cert-manager.io/inject-ca-from';
export const OPENSHIFT_INJECT_CA = 'service.beta.openshift.io/inject-cabundle';
export const OPENSHIFT_SERVING_SECRET = 'service.beta.openshift.io/serving-cert-secret-name';

export const HELM_POLICY = 'helm.sh/resource-policy';
export const ARGO_SYNC_OPTIONS = 'argocd.argoproj.io/sync-options';
export const FLUX_PRUNE = 'kustomize.toolkit.fluxcd.io/prune';

/** No object has this name. The controller tries an object's successor under it, in a dry run. */
export const DRY_RUN_NAME = 'bindata-dry-run';

/** The controller's Deployment, ServiceAccount, roles, Lease and admission policy. */
export function controllerName(installation: string): string {
  return `${installation}-bindata`;
}

export function protectionName(installation: string): string {
  return `${installation}-bindata-protect`;
}

export function retainedRoleName(installation: string): string {
  return `${installation}-bindata-retained`;
}

export function inventoryName(installation: string): string {
  return `${installation}-bindata-inventory`;
}

/** Revisions take turns in a fixed set of Secrets, so that RBAC can name them all in advance. */
export const REVISION_SLOTS = 8;
export const REVISION_PART_BYTES = 900 * 1024;

export function revisionName(installation: string, slot: number, part: number): string {
  return `${installation}-bindata-revision-${slot}-${part}`;
}

/** `control-plane` gives `StageControlPlaneReady`. */
export function stageCondition(stage: string): string {
  return `Stage${stage.replace(/(?:^|-+)(.)/g, (_match, letter: string) => letter.toUpperCase())}Ready`;
}

/** What the commands that edit an Installation leave on it. */
export const REQUESTED_AT = 'bindata.dev/requested-at';
export const REQUESTED_VERSION = 'bindata.dev/requested-version';
export const SUSPENSIONS = 'bindata.dev/suspensions';

/** On the Lease: the command that held it last. */
export const HELD_BY = 'bindata.dev/held-by';
