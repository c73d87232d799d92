/** Measures for how long an operator's webhooks do not answer. Only dry runs are sent. */
import { splitCrdName } from '../../core/crd/definition.ts';
import { versionsOf } from '../../core/crd/schema.ts';
import type { IndexedObject } from '../../core/generated/index.ts';
import { CRD, DEPLOYMENT, WEBHOOK_CONFIGURATIONS } from '../../core/kube/kinds.ts';
import { isKind, refOf, type ObjectRef } from '../../core/kube/object.ts';
import { webhooksOf } from '../../core/kube/webhooks.ts';
import { workloadView } from '../../core/kube/workload-status.ts';
import { conversionOf, objectOf } from '../../core/payload/facts.ts';
import { parseObject, type Payload } from '../../core/payload/payload.ts';
import { sleep } from '../../io/retry.ts';
import type { Client } from '../kube/client.ts';
import { ApiError, orRefusal } from '../kube/errors.ts';

export type Outage = {
  readonly operator: string;
  /** Without a resource to call a webhook for, the time that the Pods took to restart stands in. */
  readonly measuredBy: 'calls' | 'restart';
  readonly seconds: number;
  /** Given if the last look still failed. */
  readonly error?: string;
};

/** Gives what is wrong just now. */
type Probe = Pick<Outage, 'operator' | 'measuredBy'> & { readonly look: () => Promise<string | undefined> };

const PAUSE_MS = 250;
/** A Service may lead to an old Pod for a moment after the rollout. */
const GRACE_MS = 10_000;

/** A stored resource, addressed in a version that needs the conversion if there is one. */
async function sampleOf(client: Client, crd: IndexedObject, payload: Payload): Promise<ObjectRef | undefined> {
  const { group } = splitCrdName(crd.name);
  const served = versionsOf(parseObject(payload, crd))
    .toSorted((a, b) => Number(b.storage) - Number(a.storage))
    .map(({ name }) => ({ apiVersion: `${group}/${name}`, kind: crd.defines ?? '' }))
    .filter((kind) => client.discovery.serves(kind));
  const [stored, other = stored] = served;
  const page = stored && (await orRefusal(client.page({ ...stored, metadataOnly: true }, { limit: 1 })));
  const resource = page instanceof ApiError ? undefined : page?.items[0];
  return resource && { ...refOf(resource), ...other };
}

async function firstSample(client: Client, crds: readonly IndexedObject[], payload: Payload): Promise<ObjectRef[]> {
  for (const crd of crds) {
    const sample = await sampleOf(client, crd, payload);
    if (sample) return [sample];
  }
  return [];
}

async function failedCall(client: Client, ref: ObjectRef): Promise<string | undefined> {
  const answer = await orRefusal(client.patch(ref, {}, { dryRun: true, metadataOnly: true, attempts: 1 }));
  return answer instanceof ApiError && answer.isFromWebhook ? answer.message : undefined;
}

async function restart(client: Client, ref: ObjectRef): Promise<string | undefined> {
  const { spec, status } = workloadView(await client.get(ref));
  const isDone = [status.replicas, status.updatedReplicas, status.availableReplicas].every((n) => n === spec.replicas);
  return isDone ? undefined : `Deployment ${ref.name} is restarting`;
}

/** Undefined for an operator without webhooks. */
export async function probeOf(client: Client, operator: string, payload: Payload): Promise<Probe | undefined> {
  const own = payload.index.objects.filter((entry) => entry.operator === operator);
  const crds = own.filter((entry) => isKind(entry, CRD));
  const webhooks = own
    .filter((entry) => isKind(entry, ...WEBHOOK_CONFIGURATIONS))
    .flatMap((entry) => webhooksOf(objectOf(entry, payload)));
  const isAdmitted = ({ name }: IndexedObject): boolean => {
    const { plural, group } = splitCrdName(name);
    const rules = webhooks.flatMap((webhook) => webhook.rules).filter(({ apiGroups }) => apiGroups.includes(group));
    return rules.some(({ resources }) => resources.includes(plural) || resources.includes('*'));
  };
  const converted = crds.filter((crd) => conversionOf(crd, payload));
  if (converted.length + webhooks.length === 0) return undefined;

  const admitted = crds.filter((crd) => isAdmitted(crd) && !converted.includes(crd));
  const samples = [
    ...(await firstSample(client, converted, payload)),
    ...(await firstSample(client, admitted, payload)),
  ];
  const [measuredBy, refs, ask] =
    samples.length > 0
      ? (['calls', samples, failedCall] as const)
      : (['restart', own.filter((entry) => isKind(entry, DEPLOYMENT)), restart] as const);
  const look = async (): Promise<string | undefined> =>
    (await Promise.all(refs.map((ref) => ask(client, ref)))).find((error) => error !== undefined);
  return { operator, measuredBy, look };
}

/** Looks again and again until `done` has aborted, and a little longer if the last look failed. */
export async function measure({ look, ...probe }: Probe, done: AbortSignal): Promise<Outage> {
  let [failingMs, last, graceMs] = [0, performance.now(), GRACE_MS];
  for (;;) {
    const isLast = done.aborted;
    // An API server that cannot be reached says nothing about the webhooks.
    const error = await look().catch(() => undefined);
    const elapsed = performance.now() - last;
    last += elapsed;
    if (error) failingMs += elapsed;
    if (isLast) graceMs -= elapsed;
    if (isLast && (!error || graceMs <= 0)) return { ...probe, seconds: Math.round(failingMs / 100) / 10, error };
    await sleep(PAUSE_MS, isLast ? undefined : done);
  }
}
