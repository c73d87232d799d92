import { isWorkload, POD, WORKLOADS } from '../../../core/kube/kinds.ts';
import { describeRef, identityOf, labelOf, qualifiedName, refOf, type KubeObject } from '../../../core/kube/object.ts';
import { objectsUsedBy } from '../../../core/kube/usage.ts';
import { hasExited } from '../../../core/kube/workload-status.ts';
import { groupBy, summarize, unique } from '../../../core/lists.ts';
import { INSTALLATION_LABEL } from '../../../core/names.ts';
import { stampOf } from '../../compare/secret-hashes.ts';
import { isPodOf, workloadKindOf } from '../../compare/workloads.ts';
import type { Hashes } from '../../model/plan.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import type { Consumer } from './consumers.ts';

/**
 * What the consumers do not tell. A Pod outlives its workload, and a workload its record or the stored payload that
 * says which Secrets it reads, so the Pods themselves are asked too.
 */
export function unaccountedPods(snapshot: Snapshot, consumers: readonly Consumer[], current: Hashes): string[] {
  const { cluster, installation, inventory, revisions, trackedSecrets } = snapshot;
  const tracked = new Map(trackedSecrets.map((secret) => [identityOf(secret), qualifiedName(secret)]));
  const known = [...[...revisions.values()].flatMap(({ index }) => index.objects), ...inventory.objects];
  const workloads = known.filter(isWorkload);
  // Only the kinds of workload that we have in a namespace are read there, so we cannot see whose any other is.
  const isOfAnotherKind = (pod: KubeObject): boolean => {
    const kind = workloadKindOf(pod);
    return kind !== undefined && !workloads.some((it) => it.kind === kind && it.namespace === pod.metadata.namespace);
  };
  const doubtsAbout = (pod: KubeObject): { secret: string; user: string }[] => {
    const { namespace } = pod.metadata;
    const stamp = stampOf(pod, namespace);
    const isDoubtful = (secret: string): boolean => stamp[secret] === undefined || stamp[secret] !== current[secret];
    const read = objectsUsedBy(pod).flatMap((identity) => tracked.get(identity) ?? []);
    if (hasExited(pod) || ![...Object.keys(stamp), ...read].some(isDoubtful) || isOfAnotherKind(pod)) return [];

    const workload = WORKLOADS.flatMap((kind) => cluster.list(kind, namespace)).find((it) => isPodOf(pod, it));
    const owner = labelOf(workload, INSTALLATION_LABEL);
    if (owner !== undefined && owner !== installation.name) return [];
    const covered = consumers.find(({ live }) => live === workload)?.secrets ?? [];
    return unique([...Object.keys(stamp), ...(owner === undefined ? [] : read)])
      .filter((secret) => isDoubtful(secret) && !covered.includes(secret))
      .map((secret) => ({ secret, user: describeRef(refOf(workload ?? pod)) }));
  };
  const namespaces = unique(known.flatMap(({ namespace }) => namespace ?? []));
  const doubts = namespaces.flatMap((namespace) => cluster.list(POD, namespace).flatMap(doubtsAbout));
  return [...groupBy(doubts, ({ secret }) => secret)].map(
    ([secret, same]) =>
      `Secret ${secret} is not known to be current in ${summarize(unique(same.map(({ user }) => user)), 10)}`,
  );
}
