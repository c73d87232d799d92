import type { KubeObject } from '../kube/object.ts';
import { crdView } from './definition.ts';
import { versionsOf } from './schema.ts';

const namesIn = (crd: KubeObject): string[] => versionsOf(crd).map(({ name }) => name);

export const storageVersionOf = (crd: KubeObject): string => versionsOf(crd).find(({ storage }) => storage)?.name ?? '';

export function droppedVersions(live: KubeObject, next: KubeObject): string[] {
  return namesIn(live).filter((version) => !namesIn(next).includes(version));
}

/** The versions that resources may still be stored in, and that `next` no longer has. */
export function strandedVersions(live: KubeObject, next: KubeObject): string[] {
  return crdView(live).status.storedVersions.filter((version) => !namesIn(next).includes(version));
}
