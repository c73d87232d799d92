// Generated from schemas/report.schema.json by `make generated`.

/**
 * The band that the size of a CRD falls in.
 */
export type Level = 'green' | 'yellow' | 'orange' | 'red';
export type SchemaChange =
  | 'crd-removed'
  | 'scope-changed'
  | 'kind-changed'
  | 'version-removed'
  | 'subresource-removed'
  | 'field-removed'
  | 'type-changed'
  | 'required-added'
  | 'enum-narrowed'
  | 'bound-tightened'
  | 'pattern-changed'
  | 'format-changed'
  | 'nullable-changed'
  | 'default-changed'
  | 'list-type-changed'
  | 'map-type-changed'
  | 'unknown-fields-changed'
  | 'rule-added';
/**
 * Stored data is lost, resources or requests are refused, or they are treated differently.
 */
export type Severity = 'data-loss' | 'breaking' | 'behaviour';
/**
 * What an update of a resource that fails the new check must leave unchanged, for the API server to take it: the value or object that the check is on, the list that is or holds it, or nothing. With unratcheted, the server refuses the update.
 */
export type Ratcheting = 'value' | 'object' | 'list' | 'nothing' | 'unratcheted';

/**
 * What bindata report --format json prints.
 */
export type Report = {
  /**
   * The version of this format.
   */
  formatVersion: number;
  /**
   * What was measured.
   */
  path: string;
  /**
   * The payload's name, or else the path.
   */
  name: string;
  /**
   * The payload's version.
   */
  version?: string;
  base?: {
    /**
     * The ref or path, as given.
     */
    name: string;
    /**
     * False when it lacks the path, so that everything is new.
     */
    found: boolean;
    version?: string;
  };
  /**
   * fail exits 1. review exits 0, but something deserves a look.
   */
  verdict: 'pass' | 'review' | 'fail';
  /**
   * Why the verdict is fail.
   */
  failures: string[];
  /**
   * What deserves a look.
   */
  cautions: string[];
  /**
   * Schema changes that harm nobody, what was left out of the comparison, and acceptances that match nothing.
   */
  notes: string[];
  levels: Levels;
  total: Total;
  baseTotal?: Total;
  operators: OperatorSize[];
  /**
   * Largest first.
   */
  crds: CrdSize[];
  /**
   * Worst first.
   */
  breaks: Break[];
  /**
   * The breaks again, with those that have one cause together. Worst first.
   */
  causes: Cause[];
  /**
   * Schema changes that look like breaks, and harm nobody.
   */
  harmless: LocatedChange[];
  permissions: PermissionChange[];
  /**
   * Newly privileged Pods and new fail-closed webhooks.
   */
  risks: Risk[];
  /**
   * Objects with a change that cannot be made in place.
   */
  recreated: ObjectFinding[];
  /**
   * Objects other than CRDs that leave the payload and stay in the cluster.
   */
  kept: ObjectFinding[];
  /**
   * The workloads that change, or that read a Secret or ConfigMap that does.
   */
  workloads: WorkloadChange[];
  /**
   * What the update asks of a cluster or does there, apart from applying its objects.
   */
  conditions: UpdateCondition[];
  images: ImageChange[];
  /**
   * Images whose tag is meant to move, and that have no digest.
   */
  movingTags: MovingTag[];
  operatorChanges: OperatorChange[];
  /**
   * Bumps of operators from a catalog that are no edge of its upgrade graph.
   */
  offGraph?: SkippedEdge[];
  moves: Move[];
  /**
   * Kind, namespace and name of the objects that differ from the base.
   */
  objects: {
    added: string[];
    changed: string[];
    removed: string[];
  };
}
/**
 * The size at which each level starts.
 */
export type Levels = {
  yellow: number;
  orange: number;
  red: number;
}
export type Total = {
  /**
   * How many CRDs.
   */
  crds: number;
  /**
   * The CRDs as minified JSON.
   */
  crdBytes: number;
  /**
   * Bytes of all manifest files.
   */
  raw: number;
  /**
   * The same, with gzip applied to each file.
   */
  compressed: number;
  /**
   * The share of OLM's 1 MiB bundle limit, which counts the compressed files in base64.
   */
  olmPercent: number;
}
export type OperatorSize = {
  name: string;
  total: Total;
  base?: Total;
}
export type CrdSize = {
  name: string;
  /**
   * Absent outside a payload.
   */
  operator?: string;
  /**
   * Relative to the path of the report.
   */
  file: string;
  /**
   * Minified JSON, the form in which the API server stores a CRD. It decides the level.
   */
  bytes: number;
  /**
   * What etcd holds: with escapes and the server's own fields, and a schema that all versions share only once.
   */
  storedBytes: number;
  /**
   * Absent without a base.
   */
  status?: 'added' | 'changed' | 'unchanged';
  baseBytes?: number;
  deltaBytes?: number;
  deltaPercent?: number;
  level: Level;
  baseLevel?: Level;
  /**
   * storedBytes as a share of etcd's default request limit.
   */
  etcdPercent: number;
  clientSideApplyFails: boolean;
  baseClientSideApplyFails?: boolean;
  explanation?: Explanation;
  tree?: SchemaTree;
}
/**
 * Why a CRD is big, or why it grew.
 */
export type Explanation = {
  /**
   * The heaviest parts, none inside another.
   */
  heaviest: PathSize[];
  /**
   * The parts that grew most, and by how much.
   */
  grown: PathSize[];
  repeats: Repeat[];
  /**
   * What dropping descriptions would save.
   */
  descriptionBytes: number;
  /**
   * True if the explain option asked for it.
   */
  requested?: boolean;
}
export type PathSize = {
  /**
   * The version, then the schema path.
   */
  path: string;
  bytes: number;
}
export type Repeat = {
  /**
   * Where the same sub-schema stands.
   */
  paths: string[];
  /**
   * The size of one copy.
   */
  bytes: number;
}
/**
 * Sizes by schema path, present when the trees option is set. Small parts count only towards their parent.
 */
export type SchemaTree = {
  name: string;
  /**
   * Children included.
   */
  bytes: number;
  children?: SchemaTree[];
}
export type Break = {
  /**
   * What report.allow takes to accept exactly this break.
   */
  id: string;
  crd: string;
  version?: string;
  /**
   * Empty for a whole version or CRD. A backslash marks a dot, bracket, star or backslash that is part of a name.
   */
  path: string;
  change: SchemaChange;
  severity: Severity;
  reason: string;
  allowed: boolean;
  /**
   * True if the path lies in status, which operators write and users do not.
   */
  statusOnly?: boolean;
  ratcheting?: Ratcheting;
}
/**
 * One change of a type, which shows as a break of each of its fields in each of its places.
 */
export type Cause = {
  change: SchemaChange;
  severity: Severity;
  reason: string;
  allowed: boolean;
  /**
   * True if that holds for all its breaks.
   */
  statusOnly?: boolean;
  /**
   * Empty for whole versions or CRDs.
   */
  fields: string[];
  places: SchemaPlace[];
  /**
   * That of its breaks, if each has one.
   */
  ratcheting?: Ratcheting[];
  /**
   * Their ids.
   */
  breaks: string[];
}
export type SchemaPlace = {
  crd: string;
  version?: string;
  /**
   * Of the object that holds the fields.
   */
  path: string;
}
export type LocatedChange = {
  /**
   * In the form of the id of a break.
   */
  id: string;
  crd: string;
  version?: string;
  path: string;
  change: SchemaChange;
  reason: string;
}
export type PermissionChange = {
  /**
   * "ServiceAccount namespace/name", "Group name", "User name", or "ClusterRole name" for a built-in role that others aggregate into.
   */
  subject: string;
  gained: Right[];
  lost: Right[];
  /**
   * Newly bound roles that are defined elsewhere, so their rules are unknown.
   */
  rolesGained: string[];
  rolesLost: string[];
}
export type Right = {
  /**
   * Absent for the whole cluster.
   */
  namespace?: string;
  /**
   * As in deployments.apps, pods/exec, or a URL path.
   */
  resource: string;
  /**
   * The one object that the right is limited to.
   */
  name?: string;
  verbs: string[];
  /**
   * Why a gained right deserves a close look.
   */
  concern?: string;
}
export type Risk = {
  kind: 'privileged-pod' | 'fail-closed-webhook';
  /**
   * Kind, namespace and name.
   */
  object: string;
  reason: string;
}
export type ObjectFinding = {
  /**
   * Kind, namespace and name.
   */
  object: string;
  reason: string;
  /**
   * True if the object is never deleted, so that the update stalls there.
   */
  stalls?: boolean;
}
export type WorkloadChange = {
  /**
   * Kind, namespace and name.
   */
  object: string;
  /**
   * Whether the update replaces its running Pods.
   */
  restarts: boolean;
  /**
   * What happens to its Pods.
   */
  reason: string;
  changes: SettingChange[];
}
export type SettingChange = {
  aspect:
    | 'replicas'
    | 'containers'
    | 'arguments'
    | 'variables'
    | 'resources'
    | 'probes'
    | 'volumes'
    | 'images'
    | 'configuration'
    | 'other';
  /**
   * Absent for a setting of the Pod or the workload.
   */
  container?: string;
  /**
   * The flag, variable, volume or field.
   */
  name: string;
  /**
   * Absent if it is new.
   */
  before?: string;
  /**
   * Absent if it is gone.
   */
  after?: string;
}
export type UpdateCondition = {
  kind:
    | 'upgrade-refused'
    | 'upgrade-range'
    | 'requirement'
    | 'retired'
    | 'turned-off'
    | 'turned-on'
    | 'off'
    | 'hook'
    | 'optional';
  /**
   * A version, an operator, or the kind, namespace and name of an object.
   */
  subject: string;
  reason: string;
}
export type ImageChange = {
  repository: string;
  /**
   * References that go.
   */
  before: string[];
  /**
   * References that come.
   */
  after: string[];
  operators: string[];
}
export type MovingTag = {
  image: string;
  /**
   * True if there is a base, and it lacks the image.
   */
  new: boolean;
}
export type OperatorChange = {
  name: string;
  change: 'added' | 'removed' | 'updated';
  /**
   * The version, where there is one.
   */
  before?: string;
  after?: string;
}
export type SkippedEdge = {
  operator: string;
  before: string;
  after: string;
  /**
   * The versions of the channel between the two.
   */
  between: string[];
}
/**
 * A CRD that another operator now ships.
 */
export type Move = {
  crd: string;
  from: string;
  to: string;
}
