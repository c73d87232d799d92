import { DEPLOYMENT } from '../../core/kube/kinds.ts';
import { controllerName } from '../../core/names.ts';
import type { Client } from '../kube/client.ts';
import { hasCode, unless } from '../kube/errors.ts';
import { leaseRef, standingOf } from '../kube/lease.ts';
import type { Installation } from '../model/installation.ts';

/** Whether anything still looks at the cluster. Nothing is known where the Lease may not be read. */
export type Liveness = {
  readonly isKnown: boolean;
  readonly holder?: string;
  /** When the status was last known to be current. */
  readonly checkedAt?: string;
  readonly ageMs?: number;
  readonly expectsController: boolean;
};

export async function livenessOf(client: Client, { name, status: { namespace } }: Installation): Promise<Liveness> {
  if (namespace === undefined) return { isKnown: true, expectsController: true };
  try {
    // The clock of someone's laptop may be off by more than a Lease lasts.
    const [now, lease, deployment] = await Promise.all([
      client.serverTime(),
      client.get(leaseRef(name, namespace)),
      unless([403], client.get({ ...DEPLOYMENT, namespace, name: controllerName(name) }, { metadataOnly: true })),
    ]);
    const { holder, renewedAt, role } = standingOf(lease, now);
    return {
      isKnown: true,
      holder,
      checkedAt: renewedAt,
      ageMs: renewedAt === undefined ? undefined : now - Date.parse(renewedAt),
      expectsController: deployment !== undefined || role === 'controller',
    };
  } catch (error) {
    if (hasCode(error, 403)) return { isKnown: false, expectsController: false };
    throw error;
  }
}
