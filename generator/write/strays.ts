import { readdirSync } from 'node:fs';
import { findManifests, isManifestName, readIfAble, statOf } from '../../io/files.ts';
import { PAYLOAD_FOLDERS } from './existing.ts';

function objectsAtTop(folder: string): string[] {
  const names = statOf(folder)?.isDirectory() ? readdirSync(folder).toSorted() : [];
  return names.filter((name) => isManifestName(name) && readIfAble(`${folder}/${name}`)?.includes('apiVersion'));
}

/**
 * The manifests among the payload's that are not part of it, as after a lost index. Nothing installs them, so they
 * would mislead a reader. They are not deleted, since a person may have written them. The top of a folder that was
 * chosen with --output may serve other ends too, and is `isShared`.
 */
export function straysIn(folder: string, files: readonly string[], isShared: boolean): string[] {
  const own = new Set(files);
  const below = PAYLOAD_FOLDERS.map((label) => ({ path: `${folder}/${label}`, label }))
    .flatMap((location) => (statOf(location.path)?.isDirectory() ? findManifests(location, []) : []))
    .map(({ label }) => label);
  return [...(isShared ? [] : objectsAtTop(folder)), ...below].filter((file) => !own.has(file));
}
