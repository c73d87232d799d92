/** The one rule for what may be deleted: by pruning, disabling, uninstalling or recreating, or by Argo CD, Flux or Helm. */
import { fields, mappings, text } from '../json/view.ts';
import { summarize } from '../lists.ts';
import { ARGO_SYNC_OPTIONS, FLUX_PRUNE, HELM_POLICY, KEEP_UNTIL_SYNCED } from '../names.ts';
import { isBuiltIn, SECRET, STATEFUL_SET, type Kind } from './kinds.ts';
import { annotationOf, groupKindOf, groupOf, isKind, labelOf, type KubeObject } from './object.ts';
import { REPLACEABLE_KINDS } from './replaceable-kinds.ts';
import { foreignKeys } from './values.ts';

/** A payload's index or its config. `replaceableKinds` are written as `Kind.group`. */
export type Retention = { readonly replaceableKinds?: readonly string[] };

/** Tells Argo CD, Flux and Helm never to delete an object. */
export const KEEP_ANNOTATIONS = {
  [ARGO_SYNC_OPTIONS]: 'Prune=false,Delete=false',
  [FLUX_PRUNE]: 'disabled',
  [HELM_POLICY]: 'keep',
};

export function isReplaceableKind(kind: Kind, { replaceableKinds = [] }: Retention): boolean {
  const group = groupOf(kind);
  const isKnown = Object.hasOwn(REPLACEABLE_KINDS, group) && REPLACEABLE_KINDS[group]?.includes(kind.kind) === true;
  // No config can give up CRDs, Namespaces or volumes.
  return isKnown || (!isBuiltIn(kind) && replaceableKinds.includes(groupKindOf(kind)));
}

export function argoKeepOptionOf(object: KubeObject): string | undefined {
  const options = (annotationOf(object, ARGO_SYNC_OPTIONS) ?? '').split(',').map((option) => option.trim());
  return options.find((option) => /^(Prune|Delete)=(false|confirm)$/.test(option));
}

/** The annotation or label with which Argo CD, Flux or Helm would keep the object, as `key: value`. */
export function keepMarkOf(object: KubeObject): string | undefined {
  const is = (value: string | undefined, word: string): boolean => value?.trim().toLowerCase() === word;
  if (is(annotationOf(object, HELM_POLICY), 'keep')) return `${HELM_POLICY}: keep`;
  if (is(annotationOf(object, FLUX_PRUNE), 'disabled') || is(labelOf(object, FLUX_PRUNE), 'disabled')) {
    return `${FLUX_PRUNE}: disabled`;
  }
  const option = argoKeepOptionOf(object);
  return option && `${ARGO_SYNC_OPTIONS}: ${option}`;
}

const claimsView = fields({
  spec: fields({ volumeClaimTemplates: mappings, persistentVolumeClaimRetentionPolicy: fields({ whenDeleted: text }) }),
});

const hasClaims = (object: KubeObject): boolean =>
  isKind(object, STATEFUL_SET) && claimsView(object).spec.volumeClaimTemplates.length > 0;

/** Why a manifest or a live object is never deleted, in words that follow "because". Undefined if it may be. */
export function whyKept(object: KubeObject, retention: Retention): string | undefined {
  const keys = foreignKeys(object);
  return keys.length > 0
    ? `it holds values that bindata did not write (${summarize(keys)})`
    : whyKeptWithItsValues(object, retention);
}

/** The same for an object whose values may go with it, whoever wrote them. */
export function whyKeptWithItsValues(object: KubeObject, retention: Retention): string | undefined {
  if (!isReplaceableKind(object, retention)) return 'it holds data';
  if (hasClaims(object) && claimsView(object).spec.persistentVolumeClaimRetentionPolicy.whenDeleted === 'Delete') {
    return 'its volume claims would be deleted with it';
  }
  const mark = keepMarkOf(object);
  return mark && `it is marked ${mark}`;
}

/** A StatefulSet's successor might not find the claims that it leaves behind, and a Secret in use would never go. */
export function whyNotRecreated(object: KubeObject, retention: Retention): string | undefined {
  if (hasClaims(object)) return 'it holds data';
  const isHeld = isKind(object, SECRET) && labelOf(object, KEEP_UNTIL_SYNCED) !== undefined;
  return whyKept(object, retention) ?? (isHeld ? `it is labelled ${KEEP_UNTIL_SYNCED}` : undefined);
}
