import type { KubeObject } from '../kube/object.ts';
import { unique } from '../lists.ts';
import { converts, crdView } from './definition.ts';
import { versionsOf, type CrdVersion } from './schema.ts';

const namesIn = (crd: KubeObject): string[] => versionsOf(crd).map(({ name }) => name);

export const storageVersionOf = (crd: KubeObject): string => versionsOf(crd).find(({ storage }) => storage)?.name ?? '';

export const mayBeStoredIn = ({ name, storage }: CrdVersion, crd: KubeObject): boolean =>
  storage || crdView(crd).status.storedVersions.includes(name);

/**
 * Whether resources in this version of `live` will reach the storage version of `next` with no conversion. A webhook
 * that ends has by then converted those of a version that goes with it.
 */
export function isRelabelled(was: CrdVersion, live: KubeObject, next: KubeObject): boolean {
  if (converts(next)) return false;
  if (!converts(live)) return mayBeStoredIn(was, live);
  const now = versionsOf(next).find(({ name }) => name === was.name);
  return now !== undefined && (now.served || mayBeStoredIn(was, live));
}

/** `earlier` are those that an unfinished update has already taken out of the live CRD. */
export function droppedVersions(live: KubeObject, next: KubeObject, earlier: readonly string[] = []): string[] {
  return unique([...namesIn(live), ...earlier]).filter((version) => !namesIn(next).includes(version));
}

/** A version in which resources can be read and written, now and after these are dropped. The stored one if it can be. */
export function stayingVersion(crd: KubeObject, dropped: readonly string[]): string | undefined {
  const staying = versionsOf(crd).filter(({ name, served }) => served && !dropped.includes(name));
  return (staying.find(({ storage }) => storage) ?? staying[0])?.name;
}

/** The versions that resources may still be stored in, and that `next` no longer has. */
export function strandedVersions(live: KubeObject, next: KubeObject): string[] {
  return crdView(live).status.storedVersions.filter((version) => !namesIn(next).includes(version));
}
