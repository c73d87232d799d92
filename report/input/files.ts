import { readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { compareText } from '../../core/json/json.ts';
import { codeOf, InputError, messageOf } from '../../core/problems.ts';

/** The manifest files at a path, by their path below it. A single file stands under its own name. */
export type Files = {
  /** Names the path in errors. */
  readonly place: string;
  readonly isFolder: boolean;
  readonly contents: ReadonlyMap<string, Uint8Array>;
};

const isSearched = (folder: string): boolean => !folder.startsWith('.') && folder !== 'node_modules';

/** The one rule for a work tree and a commit, so that both give the same files. */
export function isManifestPath(path: string): boolean {
  return /\.(ya?ml|json)$/i.test(path) && path.split('/').slice(0, -1).every(isSearched);
}

export function placeOf({ place, isFolder }: Files, file: string): string {
  return isFolder ? `${place.replace(/\/+$/, '')}/${file}` : place;
}

export function readFiles(path: string, place: string): Files {
  try {
    const isFolder = statSync(path).isDirectory();
    const names = isFolder ? manifestsIn(path, '').toSorted(compareText) : [basename(path)];
    const contents = new Map(names.map((name) => [name, readFileSync(isFolder ? join(path, name) : path)]));
    return { place, isFolder, contents };
  } catch (error) {
    if (codeOf(error) !== 'ENOENT' && codeOf(error) !== 'ENOTDIR') {
      throw new InputError({ file: place, message: messageOf(error), remedy: 'Make it readable.' });
    }
    const remedy = 'Name a payload, or a file or folder with CRDs. "bindata generate" writes the payload.';
    throw new InputError({ file: place, message: 'no such file or folder', remedy });
  }
}

/** Follows links to files but not to folders, which could form a loop. */
function manifestsIn(root: string, prefix: string): string[] {
  return readdirSync(join(root, prefix), { withFileTypes: true }).flatMap((entry) => {
    const path = `${prefix}${entry.name}`;
    if (entry.isDirectory()) return isSearched(entry.name) ? manifestsIn(root, `${path}/`) : [];
    if (!isManifestPath(path)) return [];
    return entry.isFile() || statSync(join(root, path), { throwIfNoEntry: false })?.isFile() ? [path] : [];
  });
}
