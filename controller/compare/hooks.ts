/** The generator of earlier releases left hooks in the payload, and such a payload can still be applied or returned to. */
import type { IndexedObject } from '../../core/generated/index.ts';
import type { Notice } from '../../core/generated/installation.ts';
import { mentionsHooks, nonInstallHookOf, withoutHookAnnotations } from '../../core/kube/hooks.ts';
import { describeRef, type KubeObject } from '../../core/kube/object.ts';
import { memoized } from '../../core/memoized.ts';
import { bufferOf } from '../../core/payload/facts.ts';
import { parseObject, type Payload } from '../../core/payload/payload.ts';
import type { Source } from '../model/change.ts';

const annotatedIn = memoized((entry: IndexedObject, payload: Payload): KubeObject | undefined => {
  const object = mentionsHooks(bufferOf(payload, entry)) ? parseObject(payload, entry) : undefined;
  return object && withoutHookAnnotations(object) !== object ? object : undefined;
});

/** The payload's object, if it has hook annotations. */
export const annotatedAsHook = ({ entry, payload }: Source): KubeObject | undefined => annotatedIn(entry, payload);

/** For a hook that is never written. Even an update could run it again, since a changed Job is recreated. */
export function leftOutHook(source: Source): Notice | undefined {
  const object = annotatedAsHook(source);
  const hook = object && nonInstallHookOf(object);
  if (!hook) return undefined;
  const message = `${describeRef(source.entry)} is not written, because it is no part of an install (${hook})`;
  return { reason: 'HookLeftOut', message: `${message}. Generate the payload again to leave it out` };
}
