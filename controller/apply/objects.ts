import { converts } from '../../core/crd/definition.ts';
import { at, entriesOf, objectAt, objectsAt, stringAt, type JsonObject } from '../../core/json/json.ts';
import { CRD, DEPLOYMENT, isBuiltIn, NAMESPACE, WEBHOOK_CONFIGURATIONS } from '../../core/kube/kinds.ts';
import { conversionOf } from '../../core/payload/facts.ts';
import { describeRef, isKind, type KubeObject } from '../../core/kube/object.ts';
import { FailedError } from '../../core/problems.ts';
import type { Client } from '../kube/client.ts';
import { hasCode, retryOnConflict } from '../kube/errors.ts';
import { isMetadataEnough } from '../observe/observer.ts';
import { bodyOf, contentOf } from '../compare/desired.ts';
import { foreignFields, withFieldsTaken } from '../compare/field-managers.ts';
import { uidOf } from '../compare/ownership.ts';
import type { ApplyStep } from '../compare/object.ts';
import { DATA_LOSS, dataLossRisk } from '../check/data-loss.ts';
import { retireVersions } from './migration.ts';
import { relabelling } from './rewrite.ts';
import { holdsData, isImmutableChange } from './immutable.ts';

/** A write that we refuse ourselves. */
export class Refusal extends FailedError {
  readonly reason: string;

  constructor(reason: string, message: string) {
    super({ message });
    this.reason = reason;
  }
}

export type Written = { readonly live: KubeObject; readonly isRecreated: boolean };

export async function write(client: Client, step: ApplyStep, allowDataLoss: readonly string[]): Promise<Written> {
  const { ref, desired, live } = step;
  const apply = (): Promise<KubeObject> => client.apply(ref, bodyOf(desired), { metadataOnly: isMetadataEnough(ref) });
  if (!live) return { live: await apply(), isRecreated: false };

  const hasPatchedCrd = isKind(ref, CRD) && (await prepareCrd(client, step, allowDataLoss.includes(ref.name)));
  const hasPatched = await clearWay(client, step, live);
  await absorb(client, step, hasPatchedCrd || hasPatched ? undefined : live);
  try {
    return { live: await apply(), isRecreated: false };
  } catch (error) {
    if (!hasCode(error, 422) || !isImmutableChange(error)) throw error;
    if (holdsData(live)) {
      const remedy = 'It holds data, so it is not recreated. Move the data and delete it, or undo the change';
      throw new Refusal(
        'ImmutableField',
        `${describeRef(ref)}: ${error.causes.map(fieldOnly).join(', ')} cannot change. ${remedy}`,
      );
    }
    await tryCreating(client, step);
    if (!(await client.delete(ref, uidOf(live)))) throw new FailedError({ message: 'it was replaced meanwhile' });
    return { live: await apply(), isRecreated: true };
  }
}

/** Admission has not seen the new object yet, and may refuse it. A dry run tells, if our rights allow one. */
async function tryCreating(client: Client, { ref, desired }: ApplyStep): Promise<void> {
  try {
    await client.create(ref, contentOf(desired), { dryRun: true, metadataOnly: true });
  } catch (error) {
    const saysNothing = hasCode(error, 403) && /cannot create resource|exceeded quota/.test(error.message);
    if (!saysNothing && !hasCode(error, 409)) throw error;
  }
}

const fieldOnly = (cause: string): string => cause.slice(0, cause.indexOf(':'));

/** Checks once more against the stored resources, which may have changed since the update began. */
async function prepareCrd(client: Client, { ref, desired }: ApplyStep, isAllowed: boolean): Promise<boolean> {
  const live = await client.get(ref);
  if (!live) return false;
  const next = contentOf(desired);
  const risk = await dataLossRisk(client, live, next, isAllowed);
  if (risk) throw new Refusal(DATA_LOSS, risk);

  const hasMigrated = await retireVersions(client, live, next);
  // The injected CA is not ours to remove, and would keep the rest of the webhook's settings alive.
  const dropsConversion = converts(live) && !at(conversionOf(desired.entry, desired.payload), 'webhook');
  if (dropsConversion)
    await client.patch(ref, { spec: { conversion: { strategy: 'None', webhook: null } } }, { metadataOnly: true });
  return hasMigrated || dropsConversion;
}

/** Removes what would make the apply fail: a server's default, a retired version, or a webhook that an injector shares. */
async function clearWay(client: Client, { ref, desired }: ApplyStep, live: KubeObject): Promise<boolean> {
  const strategyOf = (deployment: KubeObject | undefined): string | undefined =>
    stringAt(deployment, 'spec', 'strategy', 'type');
  if (isKind(ref, DEPLOYMENT) && strategyOf(desired.object) === 'Recreate' && strategyOf(live) !== 'Recreate') {
    await client.patch(ref, { spec: { strategy: { type: 'Recreate', rollingUpdate: null } } });
    return true;
  }
  const isServed = (apiVersion: string): boolean => client.discovery.serves({ apiVersion, kind: ref.kind });
  const relabel = isBuiltIn(ref) ? undefined : relabelling(live, isServed);
  if (relabel) {
    await client.patch(ref, relabel);
    return true;
  }
  if (!isKind(ref, ...WEBHOOK_CONFIGURATIONS)) return false;
  const wanted = objectsAt(contentOf(desired), 'webhooks').map((webhook) => webhook['name']);
  const webhooks = objectsAt(live, 'webhooks').filter((webhook) => wanted.includes(webhook['name']));
  if (webhooks.length === objectsAt(live, 'webhooks').length) return false;
  await client.patch(ref, { metadata: { resourceVersion: live.metadata['resourceVersion'] }, webhooks });
  return true;
}

/** An owner would take the object along when it is deleted, and OLM finds what to clean up by these labels. */
function disowned(live: KubeObject): JsonObject {
  const labels = entriesOf(objectAt(live, 'metadata', 'labels')).filter(([key]) =>
    /^(olm\.|operators\.coreos\.com\/)/.test(key),
  );
  return { ownerReferences: null, labels: Object.fromEntries(labels.map(([key]) => [key, null])) };
}

/** Makes stray fields ours, so that the apply that follows removes them. */
async function absorb(client: Client, { ref, action }: ApplyStep, known: KubeObject | undefined): Promise<void> {
  const isAdopting = action === 'adopt';
  await retryOnConflict(async (isRetry) => {
    const live = (isRetry ? undefined : known) ?? (await client.get(ref, { metadataOnly: true }));
    if (!live || (!isAdopting && (isKind(ref, NAMESPACE) || foreignFields(live, false).length === 0))) return;
    const metadata = {
      resourceVersion: live.metadata['resourceVersion'],
      managedFields: withFieldsTaken(live, isAdopting),
      ...(isAdopting && disowned(live)),
    };
    await client.patch(ref, { metadata }, { metadataOnly: true });
  });
}
