/** Which hooks of an operator are due: those of an install, an upgrade, a rollback, or none. */
import type { HookRun, Inventory, InventoryRecord } from '../../core/generated/inventory.ts';
import { isWorkload } from '../../core/kube/kinds.ts';
import { belongsTo, releaseOf } from '../../core/payload/hooks.ts';
import { layoutOf } from '../../core/payload/layout.ts';
import type { Payload } from '../../core/payload/payload.ts';
import type { Installation } from '../model/installation.ts';
import type { Snapshot } from '../model/snapshot.ts';
import { isEnabled } from './overrides.ts';

export function operatorsWithHooks(payload: Payload, { spec }: Installation): Payload['index']['operators'] {
  const { hooks } = layoutOf(payload);
  return payload.index.operators.filter(
    ({ name }) => isEnabled(spec, name, payload) && hooks.some((it) => belongsTo(it, name)),
  );
}

function changeBetween(from: string | undefined, to: string, { revisions }: Inventory): HookRun['action'] {
  const placeOf = (digest: string | undefined): number => revisions.findIndex((it) => it.digest === digest);
  return placeOf(to) >= 0 && placeOf(to) < placeOf(from) ? 'rollback' : 'upgrade';
}

function installedObjects(operator: string, { objects }: Inventory): InventoryRecord[] {
  return objects.filter((it) => it.operator === operator && it.uid && !it.released && !it.hook && it.phase !== 'crds');
}

/** Without a record of a run, the operator's objects tell how far it has come. The inventory may have been rebuilt. */
function firstRun(operator: string, target: Payload, snapshot: Snapshot): Pick<HookRun, 'action' | 'next'> {
  const { inventory, revisions, cluster } = snapshot;
  const { digest } = target.index;
  const own = installedObjects(operator, inventory);
  if (own.length === 0) {
    const isAdopted = layoutOf(target).entries.some(
      (entry) => entry.operator === operator && isWorkload(entry) && cluster.get(entry),
    );
    return { action: isAdopted ? 'upgrade' : 'install', next: 'pre' };
  }
  const deployed = revisions.get(inventory.deployed ?? '');
  const action = changeBetween(inventory.deployed, digest, inventory);
  if (deployed && releaseOf(deployed, operator) === releaseOf(target, operator)) return { action, next: 'none' };
  if (!own.every(({ revision }) => revision === digest)) return { action, next: 'pre' };
  return { action: inventory.deployed === undefined ? 'install' : action, next: 'post' };
}

function retriedIfAsked(run: HookRun, { retryHooks }: Installation): HookRun {
  const isAsked = run.failure && retryHooks !== undefined && retryHooks !== run.failure.retry;
  return isAsked ? { ...run, serial: run.serial + 1, failure: undefined, trouble: undefined } : run;
}

/** The run that brings an operator to the target: the recorded one, or else a new one. */
export function runFor(operator: string, target: Payload, snapshot: Snapshot): HookRun {
  const { inventory, installation } = snapshot;
  const [release, revision] = [releaseOf(target, operator), target.index.digest];
  const last = inventory.hookRuns?.find((run) => run.operator === operator);
  if (last?.release === release) return retriedIfAsked({ ...last, revision }, installation);
  const run = { operator, release, revision, serial: (last?.serial ?? 0) + 1, done: [] };
  if (!last) return { ...run, ...firstRun(operator, target, snapshot) };
  // An install that never ended has left nothing that an upgrade's hooks could build on.
  const isInstalling = last.action === 'install' && last.next !== 'none';
  return { ...run, action: isInstalling ? 'install' : changeBetween(last.revision, revision, inventory), next: 'pre' };
}
