import { compareText } from '../../core/json/json.ts';
import { fields, text, withDefault } from '../../core/json/view.ts';
import { EVENT } from '../../core/kube/kinds.ts';
import { uidOf } from '../../core/kube/metadata.ts';
import { podSpecPath } from '../../core/kube/pods.ts';
import { mapLimited } from '../../core/lists.ts';
import type { Client } from '../kube/client.ts';
import { unless } from '../kube/errors.ts';
import { objectsOf, type Plan } from '../model/plan.ts';
import type { Snapshot } from '../model/snapshot.ts';

const eventView = fields({ message: text, lastTimestamp: withDefault(text, '') });

/** By identity. Why a StatefulSet, DaemonSet or Job has no Pod, as when admission refuses it, is only in an Event. */
export async function latestWarnings(
  client: Client,
  identities: readonly string[],
  plan: Plan,
  { cluster }: Snapshot,
): Promise<Map<string, string | undefined>> {
  const warningFor = async (identity: string): Promise<[string, string | undefined]> => {
    const ref = objectsOf(plan).find((object) => object.identity === identity)?.ref;
    const uid = ref && podSpecPath(ref) && uidOf(cluster.get(ref));
    if (!uid) return [identity, undefined];
    const scope = { ...EVENT, namespace: ref.namespace, fieldSelector: `involvedObject.uid=${uid},type=Warning` };
    const events = ((await unless([403], client.list(scope))) ?? []).map((event) => eventView(event));
    return [identity, events.toSorted((a, b) => compareText(a.lastTimestamp, b.lastTimestamp)).at(-1)?.message];
  };
  return new Map(await mapLimited(identities, 4, warningFor));
}
