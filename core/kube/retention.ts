import { CRD, isBuiltIn, NAMESPACE, VOLUME, VOLUME_CLAIM, type Kind } from './kinds.ts';
import { isKind } from './object.ts';
import type { Phase } from '../generated/index.ts';

/** What is never deleted for leaving the payload, because data would go with it. */
export function isRetained(object: Kind & { readonly phase: Phase }): boolean {
  return isKind(object, CRD, NAMESPACE, VOLUME, VOLUME_CLAIM) || (object.phase === 'resources' && !isBuiltIn(object));
}
