import { versionsOf } from '../../core/crd/schema.ts';
import { at, numberAt, objectAt, objectsAt, stringAt, type JsonObject } from '../../core/json/json.ts';
import * as kinds from '../../core/kube/kinds.ts';
import { INJECT_CA_FROM, OPENSHIFT_INJECT_CA } from '../../core/names.ts';
import { annotationOf, describeRef, groupOf, isKind, labelOf, qualifiedName, refOf } from '../../core/kube/object.ts';
import type { KubeObject } from '../../core/kube/object.ts';
import { memoized } from '../../core/memoized.ts';
import { conversionOf } from '../../core/payload/facts.ts';
import { parseObject, type Payload } from '../../core/payload/payload.ts';
import { trackedSecretsOf } from '../../core/payload/secret-use.ts';
import type { IndexedObject } from '../../core/generated/index.ts';
import type { Notice } from '../../core/generated/installation.ts';
import { READY, stalled, waiting, worstOf, type Health } from '../model/health.ts';
import type { Observed, Situation } from '../model/snapshot.ts';
import { conditionOf, podsOf, rolloutHealth } from './workloads.ts';

export type Source = { readonly entry: IndexedObject; readonly payload: Payload };

const INJECTORS = [INJECT_CA_FROM, `${INJECT_CA_FROM}-secret`, OPENSHIFT_INJECT_CA];

/** Whether an object that is as the payload wants it also does its job. */
export function readinessOf(live: KubeObject, source: Source, situation: Situation): Health {
  const { cluster } = situation;
  if (kinds.isWorkload(live)) return workloadHealth(live, source.payload, situation);
  if (isKind(live, kinds.CRD)) return establishment(live.metadata.name, cluster);
  if (isKind(live, kinds.JOB)) return jobHealth(live);
  if (isKind(live, kinds.API_SERVICE)) return conditionHealth(live, 'Available');
  if (isKind(live, kinds.CERTIFICATE, kinds.ISSUER, kinds.CLUSTER_ISSUER)) return conditionHealth(live, 'Ready');
  if (isKind(live, ...kinds.WEBHOOK_CONFIGURATIONS)) {
    const clients = objectsAt(live, 'webhooks').map((webhook) => objectAt(webhook, 'clientConfig'));
    return worstOf(clients.map((client) => callability(live, client, Boolean(at(client, 'caBundle')), cluster)));
  }
  return source.entry.phase === 'resources' && !kinds.isBuiltIn(live) ? resourceHealth(live, source) : READY;
}

function workloadHealth(live: KubeObject, payload: Payload, situation: Situation): Health {
  const { cluster } = situation;
  const health = rolloutHealth(live, podsOf(live, cluster), situation);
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
  if (at(names, 'status') === 'False') {
    return stalled('NamesNotAccepted', `CRD ${name} clashes with another: ${stringAt(names, 'message')}`);
  }
  const isEstablished = !crd || at(conditionOf(crd, 'Established'), 'status') === 'True';
  return isEstablished ? READY : waiting(`CRD ${name} is not yet established`);
}

/** A conversion webhook answers only once its operator runs, so this is judged with the stage's other webhooks. */
export function conversionHealth(live: KubeObject, { entry, payload }: Source, cluster: Observed): Health {
  const client = objectAt(conversionOf(entry, payload), 'webhook', 'clientConfig');
  return client ? callability(live, client, hasClientField(live, 'caBundle'), cluster) : READY;
}

/** Only a CRD's metadata is observed, but that tells which fields it has. */
function hasClientField(crd: KubeObject, field: string): boolean {
  return objectsAt(crd, 'metadata', 'managedFields').some((owner) =>
    at(owner, 'fieldsV1', 'f:spec', 'f:conversion', 'f:webhook', 'f:clientConfig', `f:${field}`),
  );
}

/** For a CRD that stays when its operator goes. Switching conversion off could lose data, so that is left to a person. */
export function conversionNotice(crd: KubeObject): Notice | undefined {
  const message =
    `CRD ${crd.metadata.name} is kept without the operator that served its conversion webhook. Requests that need a ` +
    'conversion fail, which can hold up the deletion of namespaces, until the operator is back or the CRD is deleted';
  return hasClientField(crd, 'service') ? { reason: 'ConversionUnavailable', message } : undefined;
}

function callability(holder: KubeObject, client: JsonObject | undefined, hasCa: boolean, cluster: Observed): Health {
  if (!hasCa && INJECTORS.some((annotation) => annotationOf(holder, annotation))) {
    return waiting(`waiting for the CA to be injected into ${describeRef(refOf(holder))}`);
  }
  const [namespace, name] = ['namespace', 'name'].map((key) => stringAt(client, 'service', key));
  const service = name === undefined ? undefined : { ...kinds.SERVICE, namespace, name };
  // A Service that the payload does not hold is not observed.
  if (!service || !cluster.get(service)) return READY;
  const hasEndpoint = cluster
    .list(kinds.ENDPOINT_SLICE, namespace)
    .filter((slice) => labelOf(slice, 'kubernetes.io/service-name') === name)
    .some((slice) => objectsAt(slice, 'endpoints').some((endpoint) => at(endpoint, 'conditions', 'ready') !== false));
  return hasEndpoint ? READY : waiting(`webhook Service ${qualifiedName(service)} has no ready endpoint`);
}

function jobHealth(job: KubeObject): Health {
  const [subject, failed] = [describeRef(refOf(job)), conditionOf(job, 'Failed')];
  if (at(failed, 'status') === 'True') return stalled('JobFailed', `${subject} failed: ${stringAt(failed, 'message')}`);
  return at(conditionOf(job, 'Complete'), 'status') === 'True' ? READY : waiting(`${subject} has not finished`);
}

function isBehind(live: KubeObject, status: JsonObject | undefined): boolean {
  return (numberAt(status, 'observedGeneration') ?? Infinity) < (numberAt(live, 'metadata', 'generation') ?? 0);
}

function conditionHealth(live: KubeObject, type: string): Health {
  const condition = conditionOf(live, type);
  if (at(condition, 'status') === 'True' && !isBehind(live, condition)) return READY;
  const detail = at(condition, 'status') === 'True' ? undefined : stringAt(condition, 'message');
  return waiting(`${describeRef(refOf(live))} is not ${type.toLowerCase()}${detail ? `: ${detail}` : ''}`);
}

const declaresConditions = memoized((crd: IndexedObject, payload: Payload): boolean =>
  versionsOf(parseObject(payload, crd)).some(({ schema }) =>
    at(schema, 'properties', 'status', 'properties', 'conditions'),
  ),
);

/** As kstatus judges, except that a resource which should have conditions is not ready before it has any. */
function resourceHealth(live: KubeObject, { payload }: Source): Health {
  const subject = describeRef(refOf(live));
  if (isBehind(live, objectAt(live, 'status'))) return waiting(`${subject} has not been reconciled yet`);
  const [stall, work] = ['Stalled', 'Reconciling'].map((type) => conditionOf(live, type));
  if (at(stall, 'status') === 'True') return stalled('ResourceStalled', `${subject}: ${stringAt(stall, 'message')}`);
  if (at(work, 'status') === 'True') return waiting(`${subject} is reconciling`);
  const verdict = ['Ready', 'Available'].find((type) => conditionOf(live, type));
  if (verdict) return conditionHealth(live, verdict);
  if (objectsAt(live, 'status', 'conditions').length > 0) return READY;

  const crd = payload.index.objects.find(
    ({ defines, name }) => defines === live.kind && name.slice(name.indexOf('.') + 1) === groupOf(live),
  );
  return crd && declaresConditions(crd, payload) ? waiting(`${subject} has no status yet`) : READY;
}
