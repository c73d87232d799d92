/** The place of hooks among the other objects, for the engine and for those who apply the folder directly. */
import type { IndexedObject } from '../../core/generated/index.ts';
import { stringAt, withValue } from '../../core/json/json.ts';
import { identityOf, refOf, type KubeObject } from '../../core/kube/object.ts';
import { podOf, referencesOf, podSpecOf } from '../../core/kube/pods.ts';
import { SERVICE_ACCOUNT } from '../../core/kube/kinds.ts';
import { whyKept, type Retention } from '../../core/kube/retention.ts';
import { groupBy } from '../../core/lists.ts';
import { compareHooks, hasPolicy, runsToCompletion } from '../../core/payload/hooks.ts';
import { withAnnotation } from '../model/manifest.ts';
import { FLUX_FORCE, waveOf } from '../transform/marks.ts';
import type { Member } from './members.ts';

type Hooked = Pick<IndexedObject, 'hook'>;

/** How many sync waves lie between two stages: before the objects of one, and after those of the other. */
const WAVES = { pre: 4, post: 3 };

const identityIn = ({ object }: Member): string => identityOf(refOf(object));
const runsBefore = ({ hook }: Hooked): boolean =>
  hook?.events.some((event) => /^pre-(?!rollback)/.test(event)) === true;

/** Neither Argo CD nor Flux knows of a rollback. */
export const isForRollbackOnly = ({ hook }: Hooked): boolean =>
  hook?.events.every((event) => event.endsWith('-rollback')) === true;

function readBy({ object }: Member): string[] {
  const account = stringAt(podSpecOf(object), 'serviceAccountName');
  const read = [...referencesOf(podOf(object)), ...(account ? [{ kind: SERVICE_ACCOUNT, name: account }] : [])];
  return read.map(({ kind, name }) => identityOf({ ...kind, namespace: object.metadata.namespace, name }));
}

/**
 * A chart may have an account both as a hook and as an ordinary object. It is then the ordinary one, written early.
 * So is whatever a hook reads from `resources`, which a user of Helm would have created beforehand.
 */
export function withNeedsOfHooks(members: readonly Member[]): Member[] {
  const early = members.filter(({ hook }) => hook?.events.some((event) => event.startsWith('pre-')));
  const [twins, read] = [new Set(early.map(identityIn)), new Set(early.flatMap(readBy))];
  const ordinary = new Set(members.filter(({ hook }) => !hook).map(identityIn));
  return members.flatMap((member) => {
    if (member.hook) return ordinary.has(identityIn(member)) ? [] : member;
    const isNeeded = twins.has(identityIn(member)) || (member.isResource && read.has(identityIn(member)));
    return isNeeded ? { ...member, isResource: false, beforeHooks: true } : member;
  });
}

/** Gives the sync wave of a hook, or of what hooks need. A new wave begins after each Job or Pod. */
export function hookWaves(members: readonly Member[]): (member: Member, stageIndex: number) => number | undefined {
  const sortable = (member: Member): Parameters<typeof compareHooks>[0] => ({
    ...refOf(member.object),
    hook: member.hook,
  });
  const hooks = members.filter((member) => member.hook && !isForRollbackOnly(member));
  const series = groupBy(
    hooks.toSorted((a, b) => compareHooks(sortable(a), sortable(b))),
    (member) => `${member.operator} ${runsBefore(member)}`,
  );
  return (member, stageIndex) => {
    const first = waveOf('workloads', stageIndex) - WAVES.pre;
    if (!member.hook) return member.beforeHooks ? first : undefined;
    const own = series.get(`${member.operator} ${runsBefore(member)}`) ?? [];
    const earlier = own
      .slice(0, Math.max(0, own.indexOf(member)))
      .filter(({ object }) => runsToCompletion(object)).length;
    return runsBefore(member)
      ? first + Math.min(earlier, WAVES.pre - 1)
      : waveOf('resources', stageIndex) + 1 + Math.min(earlier, WAVES.post - 1);
  };
}

/** Argo CD deletes a hook at each sync, so what has to last stays an ordinary object. Flux has only those. */
export function markedAsHook({ object, hook }: Member, retention: Retention): KubeObject {
  if (!hook || isForRollbackOnly({ hook })) return object;
  const isPassing = hasPolicy({ hook }, 'hook-succeeded') && whyKept(object, retention) === undefined;
  if (!runsToCompletion(object) && !isPassing) return object;
  const policies = [
    'BeforeHookCreation',
    ...(hasPolicy({ hook }, 'hook-succeeded') ? ['HookSucceeded'] : []),
    ...(hasPolicy({ hook }, 'hook-failed') ? ['HookFailed'] : []),
  ];
  const annotations = {
    'argocd.argoproj.io/hook': 'Sync',
    'argocd.argoproj.io/hook-delete-policy': policies.join(','),
    [FLUX_FORCE]: runsToCompletion(object) ? 'enabled' : undefined,
  };
  // Flux would create a Job again, and so run it again, each time that it had deleted itself.
  const lasting = withValue(object, ['spec', 'ttlSecondsAfterFinished'], undefined);
  return Object.entries(annotations).reduce((rest, [key, value]) => withAnnotation(rest, key, value), lasting);
}
