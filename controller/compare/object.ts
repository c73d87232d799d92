import { NAMESPACE } from '../../core/kube/kinds.ts';
import { UNMANAGED } from '../../core/names.ts';
import { annotationOf, describeRef, isKind, type KubeObject, type ObjectRef } from '../../core/kube/object.ts';
import type { Phase } from '../../core/generated/index.ts';
import type { Notice } from '../../core/generated/installation.ts';
import type { InventoryRecord } from '../../core/generated/inventory.ts';
import { desire, type Desired, type Stamper } from './desired.ts';
import { READY, stalled, waiting, type Health } from '../model/health.ts';
import { identityIn, layoutOf } from '../../core/payload/layout.ts';
import { managedFieldsHash, foreignFields } from './field-managers.ts';
import { ownerOf, uidOf } from './ownership.ts';
import { readinessOf, type Source } from './readiness.ts';
import type { Situation } from '../model/snapshot.ts';
import { isTerminating } from './workloads.ts';

type Subject = { readonly ref: ObjectRef; readonly operator?: string; readonly stage?: string; readonly phase: Phase };

export type ApplyStep = Subject & {
  readonly action: 'create' | 'update' | 'repair' | 'adopt';
  readonly desired: Desired;
  readonly live?: KubeObject;
  /** The record once the write has succeeded, less what only the server's answer can tell. */
  readonly record: InventoryRecord;
};
export type PruneStep = Subject & { readonly action: 'prune'; readonly uid: string };
export type Step = ApplyStep | PruneStep;

/** What one object needs, and how it is. */
export type ObjectStatus = Subject & {
  readonly identity: string;
  readonly health: Health;
  /** Whether the cluster has the object as it should be, ready or not. */
  readonly isApplied?: boolean;
  /** Whether its write has failed or is refused. */
  readonly hasFailed?: boolean;
  readonly step?: Step;
  /** What the inventory should hold before the step runs. */
  readonly record?: InventoryRecord;
  readonly notice?: Notice;
};

export type Judge = Situation & {
  readonly records: ReadonlyMap<string, InventoryRecord>;
  readonly stamp: Stamper;
  /** Plans a write even where its kind is not served yet, as it will be by then. */
  readonly isForecast: boolean;
};

export const CONFLICT = 'Conflict';
export const PRUNE_HASH = 'prune';

export function subjectOf(object: ObjectRef & Omit<Subject, 'ref'>, stage = object.stage): Subject {
  const { apiVersion, kind, namespace, name, operator, phase } = object;
  return { ref: { apiVersion, kind, namespace, name }, operator, stage, phase };
}

export const isExempt = (live: KubeObject): boolean => annotationOf(live, UNMANAGED) === 'true';

/** Compares one object of one revision with the cluster. */
export function compareObject(source: Source, judge: Judge): ObjectStatus {
  const { entry, payload } = source;
  const { cluster, installation } = judge;
  const subject = subjectOf(entry, layoutOf(payload).stageOf(entry));
  const identity = identityIn(entry);
  const [record, live, name] = [judge.records.get(identity), cluster.get(entry), describeRef(entry)];
  const idle = (health: Health): ObjectStatus => ({ ...subject, identity, record, health });

  const conflict = (why: string): ObjectStatus => ({ ...idle(stalled(CONFLICT, `${name} ${why}`)), hasFailed: true });

  const unreadable = cluster.unreadable(entry);
  if (unreadable) return idle(waiting(`cannot read ${name}: ${unreadable}`));
  if (!judge.isForecast && !cluster.serves(entry)) {
    return idle(waiting(`the cluster does not serve ${entry.kind} in ${entry.apiVersion} yet`));
  }
  if (live && isTerminating(live))
    return idle(waiting(`${name} is being deleted, and will be restored once it is gone`));

  const owner = live ? ownerOf(live, record, installation.name) : ({ is: 'us' } as const);
  if (owner.is !== 'us' && (isKind(entry, NAMESPACE) || entry.preinstalled))
    return { ...idle(READY), record: undefined };
  if (owner.is === 'another installation') {
    return conflict(`belongs to the Installation "${owner.name}"; exclude it from one of the two`);
  }
  if (owner.is === 'another tool' && !installation.spec.adopt) {
    return conflict(`was installed by ${owner.name}; set spec.adopt (--adopt) to take it over`);
  }

  const desired = desire(source, live, installation, judge.stamp);
  const { ref, ...place } = subject;
  const revision = payload.index.digest;
  const keptFor = record?.keptFor === revision ? undefined : record?.keptFor;
  const next = { ...record, ...ref, ...place, revision, keptFor, released: undefined };
  if (live && isExempt(live)) {
    const notice = { reason: 'Exempt', message: `${name} is annotated ${UNMANAGED}, so it is not repaired or updated` };
    const missesUpdate = record?.revision !== next.revision && record?.applied !== desired.hash;
    return missesUpdate
      ? { ...idle(waiting(notice.message)), notice }
      : { ...idle(readinessOf(live, source, judge)), record: next, notice, isApplied: true };
  }
  const action = owner.is === 'us' ? actionFor(desired, live, record) : 'adopt';
  if (!action) return { ...idle(live ? readinessOf(live, source, judge) : READY), record: next, isApplied: true };

  const step: Step = { ...subject, action, desired, live, record: next };
  // A CRD's write may still be refused for the data's sake, so it counts as moved only afterwards.
  const intent = entry.phase === 'crds' && record?.uid ? record : next;
  return withSetback({ ...idle(waiting(`${PROGRESSIVE[action]} ${name}`)), step, record: intent }, desired.hash, judge);
}

const PROGRESSIVE = { create: 'creating', update: 'updating', repair: 'repairing', adopt: 'adopting' };

function actionFor(desired: Desired, live?: KubeObject, record?: InventoryRecord): ApplyStep['action'] | undefined {
  const isUnchanged = record?.applied === desired.hash;
  if (!live) return isUnchanged ? 'repair' : 'create';
  // A crash can come between a write and its record, and `apply` makes its namespace before there is any record.
  const isUnrecorded = record ? record.uid === undefined : isKind(live, NAMESPACE);
  if (!isUnchanged) return isUnrecorded ? 'create' : 'update';
  const hasStrays = !isKind(live, NAMESPACE) && foreignFields(live, false).length > 0;
  return record.uid === uidOf(live) && record.seal === managedFieldsHash(live) && !hasStrays ? undefined : 'repair';
}

/** A write that has failed shows its failure until it succeeds, and is tried again only when that is due. */
export function withSetback(verdict: ObjectStatus, hash: string, { setbacks, now }: Situation): ObjectStatus {
  const setback = setbacks.get(verdict.identity);
  if (setback?.hash !== hash) return verdict;
  const health = setback.isPermanent ? stalled(setback.reason, setback.message) : waiting(setback.message);
  return { ...verdict, health, hasFailed: true, step: now >= setback.retryAt ? verdict.step : undefined };
}
