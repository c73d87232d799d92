import { at, equal } from '../../../core/json/json.ts';
import { isWorkload } from '../../../core/kube/kinds.ts';
import { identityOf, qualifiedName, type KubeObject } from '../../../core/kube/object.ts';
import type { Payload } from '../../../core/payload/payload.ts';
import { podSpecOf, secretsUsedBy } from '../../../core/kube/pods.ts';
import type { InventoryRecord } from '../../../core/generated/inventory.ts';
import type { Health } from '../../model/health.ts';
import { layoutOf } from '../../../core/payload/layout.ts';
import type { Situation } from '../../model/snapshot.ts';
import { podsOf, rolloutHealth } from '../../compare/workloads.ts';
import { stampOf, type Hashes } from '../../compare/secret-hashes.ts';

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

export function consumersIn(situation: Situation, target: Payload, tracked: ReadonlySet<string>): Consumer[] {
  const { inventory, cluster } = situation;
  const { byIdentity, stageOf } = layoutOf(target);
  return inventory.objects.filter(isWorkload).flatMap((record) => {
    const live = cluster.get(record);
    if (!live) return [];
    const { namespace } = record;
    const entry = byIdentity.get(identityOf(record));
    const stamp = stampOf(at(live, 'spec', 'template'), namespace);
    const pods = podsOf(live, cluster);
    return {
      record,
      live,
      turn: target.index.stages.findIndex(({ name }) => name === (entry ? stageOf(entry) : record.stage)),
      secrets: secretsUsedBy(podSpecOf(live))
        .map(({ name }) => qualifiedName({ namespace, name }))
        .filter((key) => tracked.has(key)),
      stamp,
      rollout: rolloutHealth(live, pods, situation),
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
