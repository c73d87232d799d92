/** What an update asks of a cluster, or does there, that no object of the payload shows. */
import type { HookEvent, IndexedOperator, PayloadIndex } from '../../core/generated/index.ts';
import type { UpdateCondition } from '../../core/generated/report.ts';
import { describeRef, identityOf } from '../../core/kube/object.ts';
import { isOlderRelease } from '../../core/kube/version.ts';
import { hooksOf, releaseOf, runsToCompletion } from '../../core/payload/hooks.ts';
import { isOptional } from '../../core/payload/optional.ts';
import type { Payload } from '../../core/payload/payload.ts';
import { isInRange } from '../../core/ranges.ts';

function upgradeRange(base: PayloadIndex, { upgradeFrom, version }: PayloadIndex): UpdateCondition[] {
  if (upgradeFrom === undefined) return [];
  const subject = base.version;
  if (subject !== version && !isInRange(subject, upgradeFrom)) {
    const reason = `A cluster that runs it refuses the update, since upgradeFrom is "${upgradeFrom}".`;
    return [{ kind: 'upgrade-refused', subject, reason }];
  }
  const reason = `Only the versions in "${upgradeFrom}" may update to it.`;
  return upgradeFrom === base.upgradeFrom ? [] : [{ kind: 'upgrade-range', subject: version, reason }];
}

function retired(base: PayloadIndex, head: PayloadIndex): UpdateCondition[] {
  const known = new Set(base.retire?.map(identityOf));
  const reason = 'It is newly listed under retire, and is deleted once all stages are ready.';
  return (head.retire ?? [])
    .filter((object) => !known.has(identityOf(object)))
    .map((object) => ({ kind: 'retired', subject: describeRef(object), reason }));
}

function requirements(was: IndexedOperator | undefined, { name, requires = {} }: IndexedOperator): UpdateCondition[] {
  const { minKubeVersion: oldest = '0.0.0', nativeAPIs: known = [] } = was?.requires ?? {};
  const { minKubeVersion = oldest, nativeAPIs = [] } = requires;
  const apis = nativeAPIs.filter(
    (api) => !known.some((one) => one.apiVersion === api.apiVersion && one.kind === api.kind),
  );
  return [
    ...(isOlderRelease(oldest, minKubeVersion) ? [`Kubernetes ${minKubeVersion} or later`] : []),
    ...apis.map(({ apiVersion, kind }) => `a cluster that serves ${kind} in ${apiVersion}`),
  ].map((need) => ({ kind: 'requirement', subject: name, reason: `It now needs ${need}.` }));
}

const isOn = ({ enabled }: IndexedOperator): boolean => enabled !== false;

const SWITCHES = {
  off: 'It is off, so its objects and permissions come only where the Installation enables it.',
  'turned-off': 'It is now off, and is pruned wherever the Installation does not enable it.',
  'turned-on': 'It is now on, so its objects and permissions come wherever the Installation does not disable it.',
} as const;

function switched(was: IndexedOperator | undefined, now: IndexedOperator, isChanged: boolean): UpdateCondition[] {
  const condition = (kind: keyof typeof SWITCHES): UpdateCondition[] => [
    { kind, subject: now.name, reason: SWITCHES[kind] },
  ];
  if (was && isOn(was) !== isOn(now)) return condition(isOn(now) ? 'turned-on' : 'turned-off');
  return isChanged && !isOn(now) ? condition('off') : [];
}

function hookRuns(head: Payload, { name }: IndexedOperator, action: 'install' | 'upgrade'): UpdateCondition[] {
  const events: HookEvent[] = [`pre-${action}`, `post-${action}`];
  return events.flatMap((event) =>
    hooksOf(head, name, event)
      .filter(runsToCompletion)
      .map((hook) => ({ kind: 'hook', subject: describeRef(hook), reason: `It runs as a ${event} hook of ${name}.` })),
  );
}

function ofOperator(base: Payload, head: Payload, now: IndexedOperator): UpdateCondition[] {
  const was = base.index.operators.find(({ name }) => name === now.name);
  const isChanged = !was || releaseOf(base, now.name) !== releaseOf(head, now.name);
  const isInstalled = !was || (!isOn(was) && isOn(now));
  return [
    ...switched(was, now, isChanged),
    ...requirements(was, now),
    ...(isInstalled || isChanged ? hookRuns(head, now, isInstalled ? 'install' : 'upgrade') : []),
  ];
}

function newlyOptional(base: Payload, head: Payload): UpdateCondition[] {
  const optionalIn = (payload: Payload): string[] =>
    payload.index.objects.filter((entry) => isOptional(entry, payload)).map(describeRef);
  const known = new Set(optionalIn(base));
  const reason = 'It is optional, and is applied only where the cluster serves its kind.';
  return optionalIn(head).flatMap((subject) => (known.has(subject) ? [] : { kind: 'optional', subject, reason }));
}

export function conditionsOf(base: Payload, head: Payload): UpdateCondition[] {
  return [
    ...upgradeRange(base.index, head.index),
    ...retired(base.index, head.index),
    ...head.index.operators.flatMap((operator) => ofOperator(base, head, operator)),
    ...newlyOptional(base, head),
  ];
}
