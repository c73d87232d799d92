import { compareCrds, dropsValues } from '../../core/crd/changes.ts';
import type { DataCheck } from '../../core/crd/data-check.ts';
import { kindIn } from '../../core/crd/definition.ts';
import { restoredVersions, unconvertedVersions } from '../../core/crd/interim.ts';
import { versionsOf } from '../../core/crd/schema.ts';
import { stayingVersion } from '../../core/crd/storage.ts';
import { fields, mapping } from '../../core/json/view.ts';
import { metadataOf } from '../../core/kube/metadata.ts';
import { qualifiedName, refOf, type KubeObject } from '../../core/kube/object.ts';
import { checkData, dataChecksFor, describeRisk } from '../check/data-loss.ts';
import type { Client } from '../kube/client.ts';
import { LeaseLostError } from '../kube/lease.ts';
import { contentOf, type Write } from '../model/change.ts';
import type { Recheck } from '../model/step.ts';
import { CrdWatch } from './crd-watch.ts';
import { DataLossError, write } from './objects.ts';
import { sweep } from './rewrite.ts';

const GRACE_MS = 5000;

const conversionView = fields({ spec: fields({ conversion: mapping }) });

async function refuseDataLoss(client: Client, live: KubeObject, next: KubeObject, isAllowed: boolean): Promise<void> {
  const { risk } = await checkData(client, live, next, isAllowed);
  if (risk) throw new DataLossError({ message: risk });
}

/** Throws if the stored resources are no longer as the plan found them. */
export async function recheckCrd(client: Client, { ref, desired }: Write, recheck: Recheck): Promise<void> {
  const live = await client.get(ref);
  if (live) await refuseDataLoss(client, live, contentOf(desired), recheck.allowsDataLoss);
}

export async function removeConversion(client: Client, { ref, desired }: Write): Promise<void> {
  const live = await client.get(ref);
  if (!live) return;
  const metadata = { resourceVersion: metadataOf(live).resourceVersion };
  const versions = [...unconvertedVersions(live, contentOf(desired))];
  const spec = { versions, conversion: { strategy: 'None', webhook: null } };
  await client.patch(ref, { metadata, spec }, { metadataOnly: true });
}

/** The server prunes a resource as it reads it, so a value is still there until the resource is next written. */
async function undo(client: Client, live: KubeObject, next: KubeObject): Promise<void> {
  const conversion = { webhook: null, ...conversionView(live).spec.conversion };
  const spec = { versions: restoredVersions(live, next), conversion };
  await client.patch(refOf(live), { spec }, { metadataOnly: true });
}

/** A signal or a timeout does not part a CRD's write from its undoing. Without the Lease, nothing may be written. */
function withGrace(parent: AbortSignal): AbortController {
  const child = new AbortController();
  const follow = (): void => {
    const end = (): void => child.abort(parent.reason);
    if (parent.reason instanceof LeaseLostError) end();
    else setTimeout(end, GRACE_MS).unref();
  };
  parent.addEventListener('abort', follow, { signal: child.signal });
  return child;
}

/** Gives the losses that are found in the resources written from now on. The first one ends the watch. */
async function watchForLosses(watch: CrdWatch, checks: readonly DataCheck[]): Promise<string[]> {
  const found: string[] = [];
  for (const { kind, inspect } of checks) {
    if (!kind) continue;
    await watch.add(kind, (resource) => {
      const where = `${qualifiedName(resource.metadata)}, which was written during the update`;
      found.push(...inspect(resource).losses.map((loss) => `${loss} in ${where}`));
      if (found.length > 0) watch.close();
    });
  }
  return found;
}

/**
 * Checks the stored resources and writes the CRD. No API makes one act of the two, so the resources are watched from
 * before the check until the old schema is out of use, and the write is undone if one of them would lose a value.
 */
export async function writeCrd(client: Client, change: Write, recheck: Recheck): Promise<KubeObject> {
  const { allowsDataLoss, droppedVersions: dropped } = recheck;
  const [live, next] = [await client.get(change.ref), contentOf(change.desired)];
  if (!live) return write(client, change);
  const mayLose = !allowsDataLoss && compareCrds(live, next).some(dropsValues);
  const unserved = versionsOf(next).flatMap(({ name, served }) => (served ? [] : name));
  const staying = stayingVersion(live, [...dropped, ...unserved]) ?? stayingVersion(next, []);
  const kind = dropped.length > 0 && staying !== undefined ? kindIn(next, staying) : undefined;

  const grace = withGrace(client.signal);
  const steady = client.until(grace.signal);
  const watch = new CrdWatch(steady);
  try {
    const losses = await watchForLosses(watch, mayLose ? await dataChecksFor(live, next) : []);
    const objection = (): Error | undefined => {
      if (losses.length > 0) return new DataLossError({ message: describeRisk(change.ref.name, losses) });
      return mayLose ? watch.failure : undefined;
    };
    if (kind && !mayLose) await watch.add({ ...kind, metadataOnly: true });
    await refuseDataLoss(client, live, next, allowsDataLoss);
    const early = objection();
    if (early) throw early;

    const writeOrUndo = async (): Promise<KubeObject> => {
      const after = await watch.across(live, () => write(steady, change));
      const late = objection();
      if (!late) return after;
      await undo(steady, live, next);
      throw late;
    };
    client.signal.throwIfAborted();
    const written = await (mayLose ? client.guarded(writeOrUndo) : writeOrUndo());
    if (kind) await sweep(client, { kind, dropped });
    return written;
  } finally {
    grace.abort();
  }
}
