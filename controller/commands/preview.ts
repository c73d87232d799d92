import type { Payload } from '../../core/payload/payload.ts';
import { asRequested, type Gates } from '../bootstrap.ts';
import type { Client } from '../kube/client.ts';
import { Observer } from '../observe/observer.ts';
import type { Situation } from '../model/snapshot.ts';
import { payloadToBegin, preflight, withKeptCrds } from '../check/preflight.ts';
import type { Installation } from '../model/installation.ts';
import { emptyInventory, InventoryStore } from '../state/inventory.ts';
import { briefOf, survey, withPermits, type Permits } from '../observe/observe.ts';

export const DEFAULT_PROGRESS_DEADLINE_MS = 600_000;

/** The situation that `apply` would find, checked as it would check it. Writes nothing. */
export async function preview(
  client: Client,
  image: Payload,
  existing: Installation | undefined,
  options: Gates & Permits,
): Promise<Situation> {
  const installation = withPermits(asRequested(existing, image, options), options);
  const inventory = (await new InventoryStore(client, image.index).load()) ?? emptyInventory();
  const brief = await briefOf(client, { image, installation, inventory }, new Map());
  const settings = { writesPreinstalled: true, progressDeadlineMs: DEFAULT_PROGRESS_DEADLINE_MS };
  const situation = await survey(new Observer(client), brief, settings);
  const wanted = payloadToBegin(situation);
  if (!wanted) return situation;
  const { blocks, keptCrds } = await preflight(client, situation, wanted);
  return { ...situation, blocks, inventory: withKeptCrds(inventory, keptCrds, wanted) };
}
