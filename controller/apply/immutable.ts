import { listAt } from '../../core/json/json.ts';
import { CRD, isBuiltIn, NAMESPACE, SECRET, STATEFUL_SET, VOLUME, VOLUME_CLAIM } from '../../core/kube/kinds.ts';
import { isKind, type KubeObject } from '../../core/kube/object.ts';
import type { ApiError } from '../kube/errors.ts';

const IMMUTABLE =
  /immutable|cannot change roleRef|may not change once set|updates to statefulset spec|may not be changed/;

/** Every cause has to be of that kind, or else the object would be deleted and its successor refused. */
export function isImmutableChange(error: ApiError): boolean {
  return error.code === 422 && error.causes.length > 0 && error.causes.every((cause) => IMMUTABLE.test(cause));
}

export function holdsData(live: KubeObject): boolean {
  if (isKind(live, STATEFUL_SET)) return listAt(live, 'spec', 'volumeClaimTemplates').length > 0;
  return !isBuiltIn(live) || isKind(live, CRD, NAMESPACE, VOLUME, VOLUME_CLAIM, SECRET);
}
