import { desire } from '../../controller/compare/desired.ts';
import { keepStamp, trackedSecrets } from '../../controller/compare/secret-hashes.ts';
import { placeOf, type Source, type Write } from '../../controller/model/change.ts';
import { findingsKey, NO_FINDINGS, type Findings, type WriteFindings } from '../../controller/model/findings.ts';
import type { Installation } from '../../controller/model/installation.ts';
import type { WaitMode } from '../../controller/model/plan.ts';
import type { Observed, Snapshot } from '../../controller/model/snapshot.ts';
import type { Retries, Step } from '../../controller/model/step.ts';
import { makePlan } from '../../controller/plan/plan.ts';
import type { Planning } from '../../controller/plan/turn.ts';
import type { IndexedObject } from '../../core/generated/index.ts';
import type { Inventory, InventoryRecord } from '../../core/generated/inventory.ts';
import { managedFieldsHash } from '../../core/kube/managed-fields.ts';
import { identityOf, refOf, type KubeObject } from '../../core/kube/object.ts';
import { layoutOf } from '../../core/payload/layout.ts';
import { parseObject, type Payload } from '../../core/payload/payload.ts';
import { phaseOf } from '../../core/payload/phases.ts';
import { modelPayload } from './model.ts';
import { STAGES, type Operators } from './product.ts';

/** Inputs for the controller's pure functions. The Installation is `model`, and its namespace is `ns`. */
export const HOME = { name: 'model', namespace: 'ns' };

const namespaceFor = (kind: string) =>
  /^(Namespace|CustomResourceDefinition|Cluster.*|.*WebhookConfiguration|APIService)$/.test(kind) ? undefined : 'ns';

export const bare = (apiVersion: string, kind: string, name: string, rest = {}) => ({
  apiVersion,
  kind,
  metadata: { name },
  ...rest,
});

/** A payload with the stages data, core and edge. A plain list belongs to the operator `db`, in the first of them. */
export function release(
  version: string,
  content: Operators | object[],
  entries: Record<string, Partial<IndexedObject>> = {},
): Payload {
  const operators = Array.isArray(content) ? { db: { stage: 'data', objects: content } } : content;
  const stages = STAGES.map((stage) => ({ infrastructure: false, ...stage }));
  const payload = modelPayload(version, stages, operators);
  const objects = payload.index.objects.map((entry) => ({
    ...entry,
    namespace: namespaceFor(entry.kind),
    defines: (parseObject(payload, entry) as any).spec?.names?.kind,
    ...entries[entry.name],
  }));
  return { ...payload, index: { ...payload.index, objects } };
}

export function sourceIn(payload: Payload, name?: string): Source {
  return { payload, entry: payload.index.objects.find((entry) => entry.name === (name ?? entry.name))! };
}

/** An entry of managedFields. Each path is the names of its fields, joined by dots. */
export function managed(manager: string, paths = ['data.extra'], rest = {}) {
  const fieldsV1: any = {};
  for (const path of paths) path.split('.').reduce((set, name) => (set[`f:${name}`] ??= {}), fieldsV1);
  return { manager, operation: 'Update', apiVersion: 'v1', fieldsType: 'FieldsV1', fieldsV1, ...rest };
}

export const OURS = managed('bindata', ['data.ours'], { operation: 'Apply' });
export const TERMINATING = { deletionTimestamp: '2026-01-01T00:00:00Z' };
export const EXEMPT = { annotations: { 'bindata.dev/unmanaged': 'true' } };
export const FOREIGN = { uid: 'theirs', labels: {}, managedFields: [managed('helm')] };

/** The statuses of a Deployment with one replica. */
export const COMPLETE = { observedGeneration: 1, replicas: 1, updatedReplicas: 1, availableReplicas: 1 };
export const ROLLING = { ...COMPLETE, availableReplicas: 0 };
export const STUCK = {
  ...ROLLING,
  conditions: [{ type: 'Progressing', reason: 'ProgressDeadlineExceeded', message: 'timed out' }],
};

/** An object as the server has it once bindata has applied it. */
export function live(object: any, metadata = {}, status?: object): KubeObject {
  return {
    ...object,
    metadata: {
      ...object.metadata,
      namespace: namespaceFor(object.kind),
      uid: `uid-${object.metadata.name}`,
      resourceVersion: '7',
      generation: 1,
      labels: { ...object.metadata.labels, 'bindata.dev/installation': HOME.name },
      managedFields: [OURS],
      ...metadata,
    },
    status: status ?? (object.kind === 'Deployment' ? COMPLETE : undefined),
  };
}

/** The record of `live(object)`. */
export function record(object: any, rest: Partial<InventoryRecord> = {}): InventoryRecord {
  const written = live(object);
  const place = { ...refOf(written), operator: 'db', stage: 'data', phase: phaseOf(object) };
  return { ...place, revision: 'digest', uid: `uid-${place.name}`, seal: managedFieldsHash(written), ...rest };
}

export function inventory(rest: Partial<Inventory> = {}): Inventory {
  return { formatVersion: 1, hashKey: 'key', secrets: {}, guarded: [], revisions: [], objects: [], ...rest };
}

export function revision(version: string, slot = 0, rest = {}) {
  return { version, digest: `digest-${version}`, slot, parts: 1, complete: true, ...rest };
}

export function installation(rest: Partial<Installation> = {}): Installation {
  return { name: HOME.name, uid: 'uid-model', generation: 1, spec: {}, status: {}, ...rest };
}

export function observed(objects: readonly KubeObject[] = [], rest: Partial<Observed> = {}): Observed {
  return {
    get: (ref) => objects.findLast((object) => identityOf(refOf(object)) === identityOf(ref)),
    list: ({ kind }, namespace) => objects.filter((it) => it.kind === kind && it.metadata.namespace === namespace),
    unreadable: () => undefined,
    unlistable: () => undefined,
    serves: () => true,
    unserved: () => undefined,
    ...rest,
  };
}

export type Given = Partial<Omit<Snapshot, 'installation' | 'inventory' | 'cluster'>> & {
  /** A payload whose install has finished. Without one the cluster is empty. */
  installed?: Payload;
  /** The bundled payload, if it is not the installed one. */
  payload?: Payload;
  /** Further objects, or changed ones in place of those installed. */
  live?: KubeObject[];
  /** The names of installed objects that have been deleted. */
  gone?: string[];
  /** By name, changes to the records of installed objects. */
  records?: Record<string, Partial<InventoryRecord>>;
  spec?: Installation['spec'];
  installation?: Partial<Installation>;
  inventory?: Partial<Inventory>;
  cluster?: Partial<Observed>;
};

function inventoryAfter(payload: Payload, records: Given['records'] = {}): Partial<Inventory> {
  const { version, digest } = payload.index;
  const objects = payload.index.objects.map((entry) => {
    const applied = desire({ entry, payload }, undefined, installation(), keepStamp).hash;
    const place = { operator: entry.operator, stage: layoutOf(payload).stageOf(entry), phase: entry.phase };
    return record(parseObject(payload, entry), { ...place, revision: digest, applied, ...records[entry.name] });
  });
  return { target: digest, deployed: digest, settled: true, revisions: [revision(version, 0, { digest })], objects };
}

export function snapshot(given: Given = {}): Snapshot {
  const { installed, payload = installed ?? release('1', []), spec = {} } = given;
  const revisions = new Map([installed ?? payload, payload].map((it) => [it.index.digest, it]));
  const stored = inventory({ ...(installed && inventoryAfter(installed, given.records)), ...given.inventory });
  const present = installed?.index.objects.filter(({ name }) => !given.gone?.includes(name)) ?? [];
  const objects = [...present.map((entry) => live(parseObject(installed!, entry))), ...(given.live ?? [])];
  return {
    bundledPayload: payload,
    wanted: payload,
    revisions,
    storedInventory: installed && stored,
    trackedSecrets: trackedSecrets(revisions.values(), spec),
    rollouts: [],
    labelledSecrets: { found: [], unlistable: [] },
    roleDrift: { outdated: [], unused: [] },
    writesPreinstalled: true,
    now: 0,
    progressDeadlineMs: Infinity,
    ...given,
    installation: installation({ spec, ...given.installation }),
    inventory: stored,
    cluster: observed(objects, given.cluster),
  };
}

export type Planned = Given & { findings?: Partial<Findings>; retries?: Retries; waitMode?: WaitMode };

export function planning({ findings, retries = new Map(), waitMode = 'wait', ...given }: Planned): Planning {
  const seen = snapshot(given);
  const records = new Map(seen.inventory.objects.map((it) => [identityOf(it), it]));
  const baseline = { snapshot: seen, records, stamp: keepStamp, assumesServed: waitMode === 'forecast' };
  return { baseline, findings: { ...NO_FINDINGS, ...findings }, retries, target: seen.bundledPayload, waitMode };
}

export function plan(given: Planned) {
  const { baseline, findings, retries, waitMode } = planning(given);
  return makePlan(baseline.snapshot, findings, retries, waitMode);
}

/** The write of one object of a payload. */
export function writeOf(source: Source, rest: Partial<Write> = {}): Write {
  return {
    ...placeOf(source.entry, layoutOf(source.payload).stageOf(source.entry)),
    action: 'update',
    why: 'it has changed',
    desired: { ...source, hash: 'hash' },
    record: record(parseObject(source.payload, source.entry), { uid: undefined, seal: undefined }),
    isMetadataEnough: false,
    ...rest,
  };
}

/** A step on an object that an update changes. */
export function stepOn(object: object, action = 'update', rest = {}): any {
  const change = { ...writeOf(sourceIn(release('2', [object]))), ...(action === 'prune' && { action }), ...rest };
  return { action, ref: change.ref, why: change.why, change };
}

export function findingsOn(source: Source, found: WriteFindings): Findings {
  return { ...NO_FINDINGS, writes: new Map([[findingsKey(writeOf(source)), found]]) };
}

/** Has the write of an object failed for good, with the next try still to come. */
export function failing(source: Source, rest = {}): Retries {
  const { hash } = desire(source, undefined, installation(), keepStamp);
  const failure = { reason: 'ApplyFailed', message: 'refused', isPermanent: true };
  return new Map([[identityOf(source.entry), { ...failure, hash, retryAt: 1000, ...rest }]]);
}

export function rollout(name: string, spec = {}, status = {}) {
  return { name, resourceVersion: '1', generation: 1, order: name, spec: { installation: HOME.name, ...spec }, status };
}

/** A Deployment that has finished rolling out with the hash `new` of the Secret `ns/login`. */
export function consumer(name: string, rest = {}): any {
  const object = bare('apps/v1', 'Deployment', name);
  return {
    record: record(object, { operator: name }),
    live: live(object, { labels: { app: name } }),
    turn: 0,
    secrets: ['ns/login'],
    stamp: { 'ns/login': 'new' },
    rollout: { state: 'ready' },
    hasOldPods: false,
    ...rest,
  };
}

/** Steps or changes, each as its action and the name of its object. */
export const actions = (steps: readonly Pick<Step, 'action' | 'ref'>[]) =>
  steps.map(({ action, ref }) => `${action} ${ref.name}`);
