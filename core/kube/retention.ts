import type { Phase } from '../generated/index.ts';
import { fields, mappings } from '../json/view.ts';
import { CRD, isBuiltIn, NAMESPACE, SECRET, STATEFUL_SET, VOLUME, VOLUME_CLAIM, type Kind } from './kinds.ts';
import { isKind, type KubeObject } from './object.ts';

/** The ways in which an object may come to be deleted: for leaving the payload, to change it, or by Argo CD or Flux. */
type Deletion = 'prune' | 'recreate' | 'gitOps';

/** The built-in kinds that hold data, and the deletions that each is spared. */
const SPARED: readonly (readonly [Kind, Readonly<Record<Deletion, boolean>>])[] = [
  [CRD, { prune: true, recreate: true, gitOps: true }],
  [NAMESPACE, { prune: true, recreate: true, gitOps: true }],
  [VOLUME, { prune: true, recreate: true, gitOps: false }],
  [VOLUME_CLAIM, { prune: true, recreate: true, gitOps: false }],
  [SECRET, { prune: false, recreate: true, gitOps: false }],
];

const isSpared = (kind: Kind, deletion: Deletion): boolean =>
  SPARED.some(([listed, spared]) => isKind(kind, listed) && spared[deletion]);

const claimsView = fields({ spec: fields({ volumeClaimTemplates: mappings }) });

/** Whether the object stays when it leaves the payload, its operator is disabled, or the product is uninstalled. */
export function isRetained(object: Kind & { readonly phase: Phase }): boolean {
  return isSpared(object, 'prune') || (object.phase === 'resources' && !isBuiltIn(object));
}

/** Whether the object may be deleted and created again to change an immutable field. */
export function mayBeRecreated(live: KubeObject): boolean {
  const hasClaims = isKind(live, STATEFUL_SET) && claimsView(live).spec.volumeClaimTemplates.length > 0;
  return isBuiltIn(live) && !isSpared(live, 'recreate') && !hasClaims;
}

/** Whether the payload tells Argo CD and Flux never to delete or replace objects of this kind. */
export const isKeptFromGitOps = (kind: Kind): boolean => isSpared(kind, 'gitOps');
