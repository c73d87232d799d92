import { readdirSync, readFileSync, realpathSync, statSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import { compareText } from '../core/json/json.ts';
import { codeOf, InputError, messageOf } from '../core/problems.ts';
import { mapEvery } from '../core/every.ts';

export const MAX_FILE_BYTES = 64 * 1024 * 1024;

export const isManifestName = (name: string): boolean => /\.(ya?ml|json)$/i.test(name);

/** `file` is the name to show in messages. */
export type InputFile = { readonly file: string; readonly bytes: Uint8Array };

/** A path on this machine, and what stands for it in messages. */
export type Location = { readonly path: string; readonly label: string };

export function inside({ path, label }: Location, name: string): Location {
  return { path: join(path, name), label: label === '.' ? name : `${label.replace(/\/$/, '')}/${name}` };
}

/** For work on files that is optional, whatever the reason that it fails. */
export function ignoringErrors<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

export const statOf = (path: string): Stats | undefined => ignoringErrors(() => statSync(path));
export const readIfAble = (path: string): Buffer | undefined => ignoringErrors(() => readFileSync(path));

function attempt<T>(file: string, whenMissing: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    if (codeOf(error) === 'ENOENT') throw new InputError({ file, message: 'no such file', remedy: whenMissing });
    throw new InputError({ file, message: `cannot be read: ${messageOf(error)}`, remedy: 'Check its permissions.' });
  }
}

export function readInput(path: string, file: string, whenMissing = 'Remove the link, or restore its target.'): Buffer {
  const stats = attempt(file, whenMissing, () => statSync(path));
  if (!stats.isFile()) throw new InputError({ file, message: 'not a regular file', remedy: 'Name a YAML file.' });
  if (stats.size > MAX_FILE_BYTES) {
    throw new InputError({ file, message: `larger than ${MAX_FILE_BYTES / 2 ** 20} MiB`, remedy: 'Split the file.' });
  }
  return attempt(file, whenMissing, () => readFileSync(path));
}

/**
 * A file itself, or the YAML and JSON files below a folder, in an order that no file system decides.
 * Hidden entries and the absolute paths in `skipped` are left out.
 */
export function findManifests(start: Location, skipped: readonly string[]): Location[] {
  const visited = new Set<string>();
  const walk = (folder: Location): Location[] => {
    const real = realpathSync(folder.path);
    if (visited.has(real)) return [];
    visited.add(real);
    return attempt(folder.label, 'Restore it.', () => readdirSync(folder.path, { withFileTypes: true }))
      .filter(({ name }) => !name.startsWith('.') && name !== 'node_modules')
      .toSorted((a, b) => compareText(a.name, b.name))
      .flatMap((entry) => {
        const child = inside(folder, entry.name);
        if (skipped.includes(child.path)) return [];
        if ((entry.isSymbolicLink() ? statOf(child.path) : entry)?.isDirectory()) return walk(child);
        return isManifestName(entry.name) ? [child] : [];
      });
  };
  return statOf(start.path)?.isDirectory() ? walk(start) : [start];
}

export function readAll(locations: readonly Location[]): InputFile[] {
  return mapEvery(locations, ({ path, label }) => ({ file: label, bytes: readInput(path, label) }));
}

/** Explains what the file system refuses. */
export async function writingTo<T>(file: string, work: () => T | Promise<T>, what = 'cannot be written'): Promise<T> {
  try {
    return await work();
  } catch (error) {
    const code = codeOf(error);
    if (!code || !/^E[A-Z]+$/.test(code)) throw error;
    const isFull = ['ENOSPC', 'EDQUOT', 'EFBIG'].includes(code);
    const remedy = isFull ? 'Free some space and run again.' : 'Name a place that you may write to.';
    throw new InputError({ file, message: `${what}: ${messageOf(error)}`, remedy });
  }
}
