import type { ObjectFinding } from '../../core/generated/report.ts';
import { mayNeedOthers, whyStillNeeded } from '../../core/kube/needs.ts';
import { describeRef, identityOf } from '../../core/kube/object.ts';
import { whyKept } from '../../core/kube/retention.ts';
import { isCrd } from '../input/snapshot.ts';
import type { Comparison } from './comparison.ts';

/** What leaves a payload and stays in the cluster, as far as the manifests tell. A CRD that leaves is a break. */
export function keptIn({ base, head, removed }: Comparison): ObjectFinding[] {
  const leaving = removed.filter((entry) => !isCrd(entry));
  if (!base.index || !head.index || leaving.length === 0) return [];
  const { index } = head;
  const objects = leaving.map((entry) => entry.object());
  const needed = whyStillNeeded({
    going: objects.filter((object) => !whyKept(object, index)),
    kept: objects.filter((object) => whyKept(object, index)),
    wanted: head.entries.filter(mayNeedOthers).map((entry) => entry.object()),
    pods: [],
    dependents: new Map(),
  });
  return leaving.flatMap((entry) => {
    const because = whyKept(entry.object(), index) ?? needed.get(identityOf(entry));
    return because ? { object: describeRef(entry), reason: `It is not deleted, because ${because}.` } : [];
  });
}
