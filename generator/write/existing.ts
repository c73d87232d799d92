import { lstatSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { refuseNewerFormat } from '../../core/payload/formats.ts';
import { summarize, unique } from '../../core/lists.ts';
import { INSTALLATION_LABEL } from '../../core/names.ts';
import { INDEX_FILE, PAYLOAD_FORMAT } from '../../core/payload/payload.ts';
import { codeOf, InputError } from '../../core/problems.ts';
import { GENERATED_NOTICE } from '../assemble/kustomization.ts';

export const PAYLOAD_FOLDERS = ['crds', 'rbac', 'operators', 'install'];

/** The only paths that the generator ever writes or deletes, whatever an index or journal says. */
const PAYLOAD_PATH = new RegExp(
  String.raw`^(index\.json|kustomization\.yaml|(${PAYLOAD_FOLDERS.join('|')})(/[\w-][\w.+-]*)+)$`,
);

export const isPayloadPath = (file: string): boolean => PAYLOAD_PATH.test(file);

/** How the payload in a folder differs from the one that should be there. */
export type Changes = { readonly added: string[]; readonly changed: string[]; readonly removed: string[] };

function readIfPresent(path: string): Buffer | undefined {
  try {
    return readFileSync(path);
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined;
    throw error;
  }
}

/** Refuses the index of a later release. */
export function indexText(folder: string): string | undefined {
  const text = readIfPresent(join(folder, INDEX_FILE))?.toString();
  const formatVersion = Number(/"formatVersion":\s*(\d+)/.exec(text ?? '')?.[1] ?? 0);
  refuseNewerFormat({ formatVersion }, PAYLOAD_FORMAT, join(folder, INDEX_FILE));
  return text;
}

/** Searched for, not parsed, so that an index with a merge conflict still tells which files both sides wrote. */
function filesWritten(folder: string): Set<string> {
  const text = indexText(folder);
  if (text === undefined || !/^\s*$|"formatVersion"/.test(text)) return new Set();
  const objects = [...text.matchAll(/"file":\s*"([^"]+)"/g)].map(([, file = '']) => file);
  const others = [...text.matchAll(/"files":\s*\[([^\]]*)\]/g)].flatMap(([, list = '']) => list.split('"'));
  return new Set([INDEX_FILE, ...objects, ...others].filter(isPayloadPath));
}

/** Git may have checked the file out with CRLF. */
function isSame(found: Buffer, wanted: Uint8Array): boolean {
  return (
    found.equals(wanted) || (found.includes('\r') && Buffer.from(found.filter((byte) => byte !== 0x0d)).equals(wanted))
  );
}

/** Without an index to go by, a file may be overwritten if it shows that it is the generator's, or holds nothing. */
function isExpendable(found: Buffer): boolean {
  return found.length === 0 || found.includes(`${INSTALLATION_LABEL}: `) || found.includes(GENERATED_NOTICE);
}

/** Throws an InputError if writing would harm anything that is not the generator's. */
export function changesIn(folder: string, files: ReadonlyMap<string, Uint8Array>): Changes {
  const written = filesWritten(folder);
  const stale = [...written].filter((file) => !files.has(file));
  refuseLinkedFolders(folder, [...files.keys(), ...stale]);
  const removed = stale.filter((file) => lstatSync(join(folder, file), { throwIfNoEntry: false })?.isFile());
  const changes: Changes = { added: [], changed: [], removed };
  const foreign: string[] = [];
  for (const [file, wanted] of files) {
    const found = readIfPresent(join(folder, file));
    if (!found) changes.added.push(file);
    else if (!isSame(found, wanted)) (written.has(file) || isExpendable(found) ? changes.changed : foreign).push(file);
  }
  if (foreign.length === 0) return changes;
  const message = `the payload would overwrite files that bindata did not write: ${summarize(foreign)}`;
  throw new InputError({ file: folder, message, remedy: 'Move them away, or choose another folder with --output.' });
}

export function foldersOf(files: readonly string[]): string[] {
  const parents = unique(files.map(dirname)).filter((parent) => parent !== '.');
  return parents.length === 0 ? [] : unique([...parents, ...foldersOf(parents)]);
}

export function refuseLinkedFolders(folder: string, files: readonly string[]): void {
  for (const parent of foldersOf(files).toSorted()) {
    const path = join(folder, parent);
    if (lstatSync(path, { throwIfNoEntry: false })?.isDirectory() ?? true) continue;
    throw new InputError({
      file: path,
      message: 'a link or file stands where the payload has a folder',
      remedy: 'Move it away.',
    });
  }
}
