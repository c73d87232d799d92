import type { Inventory } from '../../core/generated/inventory.ts';
import * as permissions from '../../core/install/permissions.ts';
import { CRD } from '../../core/kube/kinds.ts';
import { isKind } from '../../core/kube/object.ts';
import type { Permission } from '../../core/kube/rbac.ts';
import { mapLimited } from '../../core/lists.ts';
import { layoutOf } from '../../core/payload/layout.ts';
import type { Payload } from '../../core/payload/payload.ts';
import { adoptsValues, overwriteRisk } from '../compare/adoption.ts';
import { conflicts, deniedPermissions, missingKinds, unprovided } from '../compare/blocks.ts';
import { comparePayload, isWanted, writesIn } from '../compare/changes.ts';
import { missingPermissions } from '../kube/access.ts';
import type { Client } from '../kube/client.ts';
import { unless } from '../kube/errors.ts';
import { contentOf, type ObjectStatus, type Write } from '../model/change.ts';
import { blocksFromBackup } from '../compare/restore.ts';
import { DATA_LOSS, type Block } from '../model/findings.ts';
import { allowsDataLoss } from '../model/installation.ts';
import type { Snapshot } from '../model/snapshot.ts';
import { checkData } from './data-loss.ts';
import { awaitNewKinds } from './new-kinds.ts';
import { claimsOfOlm } from './olm.ts';
import { unmetRequirements } from './requirements.ts';
import type { WriteChecker } from './writes.ts';

export type Preflight = {
  readonly blocks: readonly Block[];
  /** The CRDs that a rollback leaves at their newer schema. */
  readonly keptCrds: readonly string[];
  readonly undecided: readonly string[];
};

/** Looks at the whole install or update, past any gate, before its first write. */
export async function preflight(
  client: Client,
  snapshot: Snapshot,
  target: Payload,
  checker?: WriteChecker,
): Promise<Preflight> {
  const objects = comparePayload(target, snapshot);
  const writes = writesIn(objects);
  await awaitNewKinds(client, unprovided(writes, target, snapshot));
  const needed = permissionsFor(objects, target, snapshot, client.discovery.pluralsFor(target));
  const blocks = [
    ...(await unmetRequirements(client, writes, target, snapshot)),
    ...missingKinds(writes, target, snapshot),
    ...deniedPermissions(await missingPermissions(client, needed)),
    ...conflicts(objects),
    ...(await claimsOfOlm(client, writes, snapshot.installation)),
    ...(await overwrites(client, writes, snapshot)),
  ];
  const [keptCrds, undecided]: [string[], string[]] = [[], []];
  for (const write of writes.filter(({ ref, live }) => live && isKind(ref, CRD))) {
    const [live, next] = [await client.get(write.ref), contentOf(write.desired)];
    if (!live) continue;
    const found = await checkData(client, live, next, allowsDataLoss(snapshot.installation, write.ref.name));
    if (found.risk && goesBack(write, snapshot.inventory)) keptCrds.push(write.ref.name);
    else if (found.risk) blocks.push({ reason: DATA_LOSS, message: found.risk });
    if (found.undecided) undecided.push(found.undecided);
    await checker?.checkCrd(write, live, next);
  }
  return { blocks: blocks.length > 0 ? blocks : blocksFromBackup(snapshot, target), keptCrds, undecided };
}

async function overwrites(client: Client, writes: readonly Write[], { installation }: Snapshot): Promise<Block[]> {
  const risks = await mapLimited(writes.filter(adoptsValues), 4, async (write) => {
    const live = await unless([403], client.get(write.ref));
    return live && overwriteRisk(write, live, installation);
  });
  return risks.flatMap((message) => (message ? { reason: DATA_LOSS, message } : []));
}

function goesBack({ ref, record }: Write, { revisions, objects }: Inventory): boolean {
  const placeOf = (digest: string | undefined): number => revisions.findIndex((revision) => revision.digest === digest);
  const now = objects.find((candidate) => isKind(candidate, CRD) && candidate.name === ref.name)?.revision;
  return placeOf(record.revision) >= 0 && placeOf(record.revision) < placeOf(now);
}

/** An object that cannot be read may have to be written too. */
function permissionsFor(
  objects: readonly ObjectStatus[],
  target: Payload,
  snapshot: Snapshot,
  plurals: permissions.Plurals,
): Permission[] {
  const { cluster } = snapshot;
  const { byIdentity, hooks } = layoutOf(target);
  const written = objects
    .filter(({ change, ref }) => change ?? cluster.unreadable(ref))
    .flatMap(({ identity }) => byIdentity.get(identity) ?? []);
  const entries = [...written, ...hooks.filter((entry) => isWanted({ entry, payload: target }, snapshot))];
  return [
    ...permissions.permissionsToRecord(target.index, 1),
    ...entries.flatMap((entry) => [
      ...permissions.permissionsToRead(entry, plurals),
      ...permissions.permissionsToWrite(entry, target, plurals),
    ]),
  ];
}
