import type { InventoryRecord } from '../../../core/generated/inventory.ts';
import { equal } from '../../../core/json/json.ts';
import { isWorkload } from '../../../core/kube/kinds.ts';
import { identityOf, qualifiedName, type KubeObject } from '../../../core/kube/object.ts';
import { podSpecOf, secretsUsedBy } from '../../../core/kube/pods.ts';
import { layoutOf } from '../../../core/payload/layout.ts';
import type { Payload } from '../../../core/payload/payload.ts';
import { stampOf, templateStampOf } from '../../compare/secret-hashes.ts';
import { podsOf, rolloutHealth } from '../../compare/workloads.ts';
import type { Health } from '../../model/health.ts';
import type { Hashes } from '../../model/plan.ts';
import type { Snapshot } from '../../model/snapshot.ts';

/** A workload as it runs, whatever the payload wants of it. */
export type Consumer = {
  readonly record: InventoryRecord;
  readonly live: KubeObject;
  /** Its stage's place in the order. */
  readonly turn: number;
  /** The tracked Secrets that it reads, as namespace/name. */
  readonly secrets: readonly string[];
  readonly stamp: Hashes;
  readonly rollout: Health;
  /** Whether a Pod with another stamp is still there. A terminating one still holds the old credential. */
  readonly hasOldPods: boolean;
};

export function consumersIn(snapshot: Snapshot, target: Payload): Consumer[] {
  const { inventory, cluster } = snapshot;
  const tracked = new Set(snapshot.trackedSecrets.map(qualifiedName));
  const { byIdentity, stageOf } = layoutOf(target);
  return inventory.objects.filter(isWorkload).flatMap((record) => {
    const live = cluster.get(record);
    if (!live || record.released) return [];
    const { namespace } = record;
    const entry = byIdentity.get(identityOf(record));
    const stamp = templateStampOf(live);
    const pods = podsOf(live, cluster);
    return {
      record,
      live,
      turn: target.index.stages.findIndex(({ name }) => name === (entry ? stageOf(entry) : record.stage)),
      secrets: secretsUsedBy(podSpecOf(live))
        .map(({ name }) => qualifiedName({ namespace, name }))
        .filter((key) => tracked.has(key)),
      stamp,
      rollout: rolloutHealth(live, pods, snapshot),
      hasOldPods: pods.some((pod) => !equal(stampOf(pod, namespace), stamp)),
    };
  });
}

export function runsWith(consumer: Consumer, secret: string, hash: string | undefined): boolean {
  return hash !== undefined && consumer.stamp[secret] === hash && !consumer.hasOldPods;
}

export function hasFinishedWith(consumer: Consumer, secret: string, hash: string | undefined): boolean {
  return runsWith(consumer, secret, hash) && consumer.rollout.state === 'ready';
}
