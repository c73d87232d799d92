import { findManifests, statOf } from '../../io/files.ts';
import { PAYLOAD_FOLDERS } from './existing.ts';

/**
 * The manifests among the payload's that are not part of it, as after a lost index. Nothing installs them, so they
 * would mislead a reader. They are not deleted, since a person may have written them.
 */
export function straysIn(folder: string, files: readonly string[]): string[] {
  const own = new Set(files);
  return PAYLOAD_FOLDERS.map((label) => ({ path: `${folder}/${label}`, label }))
    .flatMap((location) => (statOf(location.path)?.isDirectory() ? findManifests(location, []) : []))
    .flatMap(({ label }) => (own.has(label) ? [] : label));
}
