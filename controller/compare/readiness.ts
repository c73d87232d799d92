import { holdsFor } from '../../core/crd/cel/expression.ts';
import { splitCrdName } from '../../core/crd/definition.ts';
import { versionsOf } from '../../core/crd/schema.ts';
import type { IndexedObject, ReadinessRule } from '../../core/generated/index.ts';
import { at } from '../../core/json/json.ts';
import * as kinds from '../../core/kube/kinds.ts';
import type { Kind } from '../../core/kube/kinds.ts';
import { conditionOf, conventionalStatusOf, metadataOf } from '../../core/kube/metadata.ts';
import { describeRef, groupKindOf, groupOf, isKind, refOf, type KubeObject } from '../../core/kube/object.ts';
import { memoized } from '../../core/memoized.ts';
import { parseObject, type Payload } from '../../core/payload/payload.ts';
import { trackedSecretsOf } from '../../core/payload/secret-use.ts';
import type { Source } from '../model/change.ts';
import { READY, stalled, untimed, waiting, worstOf, type Health } from '../model/health.ts';
import type { Observed, Snapshot } from '../model/snapshot.ts';
import { serviceHealth } from './serving-secrets.ts';
import { callerHealth } from './webhooks.ts';
import { podsOf, rolloutHealth } from './workloads.ts';

type Probe = (live: KubeObject, source: Source, snapshot: Snapshot) => Health;
type Rule = { readonly kinds: readonly Kind[]; readonly reads: 'object' | 'metadata'; readonly probe: Probe };

const ready: Probe = () => READY;

/** For each kind, when it is ready and what has to be read to tell. A CRD's metadata is a hundredth of its size. */
const RULES: readonly Rule[] = [
  { kinds: kinds.WORKLOADS, reads: 'object', probe: workloadHealth },
  { kinds: [kinds.JOB], reads: 'object', probe: jobHealth },
  { kinds: [kinds.CRD], reads: 'metadata', probe: (crd, _, { cluster }) => establishment(crd.metadata.name, cluster) },
  { kinds: kinds.WEBHOOK_CONFIGURATIONS, reads: 'object', probe: callerHealth },
  {
    kinds: [kinds.API_SERVICE],
    reads: 'object',
    probe: (live, ...rest) => worstOf([conditionHealth(live, 'Available'), callerHealth(live, ...rest)]),
  },
  {
    kinds: [kinds.CERTIFICATE, kinds.ISSUER, kinds.CLUSTER_ISSUER],
    reads: 'object',
    probe: (live) => conditionHealth(live, 'Ready'),
  },
  { kinds: [kinds.SERVICE], reads: 'object', probe: serviceHealth },
  // These two are read for the sake of the workloads.
  { kinds: [kinds.SECRET, kinds.POD], reads: 'object', probe: ready },
  // A claim may have grown, and a policy's types may be left from its earlier rules.
  { kinds: [kinds.VOLUME_CLAIM, kinds.NETWORK_POLICY], reads: 'object', probe: ready },
  // These are read to tell what is still in use.
  { kinds: [...kinds.BINDINGS, kinds.CRON_JOB, kinds.REPLICA_SET], reads: 'object', probe: ready },
];
const OTHER_BUILT_IN: Rule = { kinds: [], reads: 'metadata', probe: ready };
const CUSTOM_RESOURCE: Rule = { kinds: [], reads: 'object', probe: resourceHealth };

function ruleFor(kind: Kind): Rule {
  const listed = RULES.find((rule) => isKind(kind, ...rule.kinds));
  return listed ?? (kinds.isBuiltIn(kind) ? OTHER_BUILT_IN : CUSTOM_RESOURCE);
}

export const isMetadataEnough = (kind: Kind): boolean => ruleFor(kind).reads === 'metadata';

/** Whether an object that is as the payload wants it also does its job. */
export const readinessOf: Probe = (live, source, snapshot) => ruleFor(live).probe(live, source, snapshot);

function workloadHealth(live: KubeObject, { payload }: Source, snapshot: Snapshot): Health {
  const { cluster } = snapshot;
  const health = rolloutHealth(live, podsOf(live, cluster), snapshot);
  if (health.state === 'ready') return health;
  // A kubelet reports a volume's missing Secret only in an Event.
  const missing = trackedSecretsOf(live, payload).find(
    (secret) => !secret.optional && !cluster.get(secret) && !cluster.unreadable(secret),
  );
  return missing ? { ...health, message: `${health.message} (${describeRef(missing)} does not exist)` } : health;
}

export function establishment(name: string, cluster: Observed): Health {
  const crd = cluster.unserved(name);
  const names = conditionOf(crd, 'NamesAccepted');
  if (names?.status === 'False') {
    return stalled('NamesNotAccepted', `CRD ${name} clashes with another: ${names.message}`);
  }
  const isEstablished = !crd || conditionOf(crd, 'Established')?.status === 'True';
  return isEstablished ? READY : waiting(`CRD ${name} is not yet established`);
}

function jobHealth(job: KubeObject): Health {
  const [subject, failed] = [describeRef(refOf(job)), conditionOf(job, 'Failed')];
  if (failed?.status === 'True') return stalled('JobFailed', `${subject} failed: ${failed.message}`);
  const wait = at(job, 'spec', 'activeDeadlineSeconds') === undefined ? waiting : untimed;
  return conditionOf(job, 'Complete')?.status === 'True' ? READY : wait(`${subject} has not finished`);
}

function isBehind(live: KubeObject, { observedGeneration = Infinity }: { observedGeneration?: number }): boolean {
  return observedGeneration < (metadataOf(live).generation ?? 0);
}

function conditionHealth(live: KubeObject, type: string): Health {
  const condition = conditionOf(live, type);
  if (condition?.status === 'True' && !isBehind(live, condition)) return READY;
  const detail = condition?.status === 'True' ? undefined : condition?.message;
  return waiting(`${describeRef(refOf(live))} is not ${type.toLowerCase()}${detail ? `: ${detail}` : ''}`);
}

const declaresConditions = memoized((crd: IndexedObject, payload: Payload): boolean =>
  versionsOf(parseObject(payload, crd)).some(({ schema }) =>
    at(schema, 'properties', 'status', 'properties', 'conditions'),
  ),
);

/** In Flux's order. */
function ruleHealth(live: KubeObject, { inProgress, failed, current }: ReadinessRule): Health {
  const subject = describeRef(refOf(live));
  if (isBehind(live, conventionalStatusOf(live))) return waiting(`${subject} has not been reconciled yet`);
  if (inProgress && holdsFor(inProgress, live)) return waiting(`${subject} is in progress: ${inProgress}`);
  if (failed && holdsFor(failed, live)) return stalled('ResourceStalled', `${subject} has failed: ${failed}`);
  return holdsFor(current, live) ? READY : waiting(`${subject} is not ready until ${current}`);
}

function resourceHealth(live: KubeObject, { entry, payload }: Source): Health {
  const rule = payload.index.readiness?.find((it) => groupKindOf(it) === groupKindOf(live));
  if (rule) return ruleHealth(live, rule);
  return entry.phase === 'resources' ? conventionalHealth(live, payload) : READY;
}

/** The rules of kstatus, except that a resource which should have conditions is not ready before it has any. */
function conventionalHealth(live: KubeObject, payload: Payload): Health {
  const [subject, status] = [describeRef(refOf(live)), conventionalStatusOf(live)];
  if (isBehind(live, status)) return waiting(`${subject} has not been reconciled yet`);
  const stall = conditionOf(live, 'Stalled');
  if (stall?.status === 'True') return stalled('ResourceStalled', `${subject}: ${stall.message}`);
  if (conditionOf(live, 'Reconciling')?.status === 'True') return waiting(`${subject} is reconciling`);
  const summary = ['Ready', 'Available'].find((type) => conditionOf(live, type));
  if (summary) return conditionHealth(live, summary);
  if (status.conditions.length > 0) return READY;

  const crd = payload.index.objects.find(
    ({ defines, name }) => defines === live.kind && splitCrdName(name).group === groupOf(live),
  );
  return crd && declaresConditions(crd, payload) ? waiting(`${subject} has no status yet`) : READY;
}
