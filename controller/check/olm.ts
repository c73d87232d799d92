import { describeRef, identityOf, refOf } from '../../core/kube/object.ts';
import { apisOf, CSV_SCOPE, deploymentsOf, isOriginal, takenBackBy } from '../compare/olm-operators.ts';
import { CONFLICT } from '../compare/object.ts';
import type { Client } from '../kube/client.ts';
import { unless } from '../kube/errors.ts';
import type { Write } from '../model/change.ts';
import type { Block } from '../model/findings.ts';
import type { Installation } from '../model/installation.ts';
import { CSV } from '../model/olm.ts';

/**
 * A CRD has no owner, so only the ClusterServiceVersions tell that OLM still has it, as when it runs the operator in
 * another namespace. The controller may not list them, and goes by owners alone.
 */
export async function claimsOfOlm(client: Client, writes: readonly Write[], to: Installation): Promise<Block[]> {
  const adopted = new Set(writes.flatMap(({ action, ref }) => (action === 'adopt' ? identityOf(ref) : [])));
  if (adopted.size === 0 || to.isLeavingOlm || !client.discovery.serves(CSV)) return [];
  const csvs = (await unless([403], client.list(CSV_SCOPE))) ?? [];
  return csvs.filter(isOriginal).flatMap((csv) => {
    const claimed = [...deploymentsOf(csv), ...apisOf(csv)].find((ref) => adopted.has(identityOf(ref)));
    return claimed ? { reason: CONFLICT, message: `${describeRef(claimed)} ${takenBackBy(refOf(csv))}` } : [];
  });
}
