import { at, withValue } from '../json/json.ts';
import { quantityOf } from './defaults.ts';
import { VOLUME_CLAIM } from './kinds.ts';
import { isKind, type KubeObject } from './object.ts';

const SIZE = ['spec', 'resources', 'requests', 'storage'];

export const sizeOf = (claim: KubeObject): number => quantityOf(at(claim, ...SIZE));

/** The API server lets no claim shrink, so one that is larger than its manifest asks keeps its size. */
export function keepingSize(wanted: KubeObject, existing: KubeObject): KubeObject {
  const hasGrown = isKind(existing, VOLUME_CLAIM) && sizeOf(existing) > sizeOf(wanted);
  return hasGrown ? withValue(wanted, SIZE, at(existing, ...SIZE)) : wanted;
}
