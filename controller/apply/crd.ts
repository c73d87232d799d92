import { FailedError } from '../../core/problems.ts';
import { staleResources } from '../check/crd-versions.ts';
import { dataLossRisk } from '../check/data-loss.ts';
import type { Client } from '../kube/client.ts';
import { contentOf, type Write } from '../model/change.ts';
import type { Recheck } from '../model/step.ts';
import { DataLossError } from './objects.ts';

/** Throws if the stored resources are no longer as the plan found them. */
export async function recheckCrd(client: Client, { ref, desired }: Write, recheck: Recheck): Promise<void> {
  const live = await client.get(ref);
  if (!live) return;
  const risk = await dataLossRisk(client, live, contentOf(desired), recheck.allowsDataLoss);
  if (risk) throw new DataLossError({ message: risk });
  if (await staleResources(client, live, recheck.unusedVersions)) {
    throw new FailedError({ message: `a resource has since been written in ${recheck.unusedVersions.join(' or ')}` });
  }
}
