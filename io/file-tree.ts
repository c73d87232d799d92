import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, posix, sep } from 'node:path';
import { codeOf } from '../core/problems.ts';
import { FetchFailure } from './failure.ts';
import { MAX_SOURCE_BYTES, MAX_SOURCE_ENTRIES, tooLarge } from './limits.ts';
import { quotable } from './redact.ts';

type Folder = Map<string, Entry>;
type Link = { readonly target: string };
type Entry = Folder | Link | Uint8Array;

const MAX_LINK_HOPS = 40;
const MAX_PATH_BYTES = 1024;
const MAX_NAME_BYTES = 255;

const isLink = (entry: Entry | undefined): entry is Link => entry !== undefined && 'target' in entry;

const withSlashes = (path: string): string => path.replaceAll(sep, '/');

function refuse(path: string, why: string): FetchFailure {
  return new FetchFailure(`the entry "${quotable(path, [])}" ${why}`, 'Ask the publisher to correct the archive.');
}

/** An absolute path counts from the root of the tree. */
function namesIn(path: string): string[] {
  const names = posix
    .normalize(withSlashes(path).replace(/^\/+/, ''))
    .split('/')
    .filter((name) => name !== '' && name !== '.');
  if (names.includes('..')) throw refuse(path, 'points outside its folder');
  return usable(names, path);
}

function usable(names: string[], path: string): string[] {
  const isTooLong = names.some((name) => Buffer.byteLength(name) > MAX_NAME_BYTES);
  if (isTooLong || Buffer.byteLength(names.join('/')) > MAX_PATH_BYTES) throw refuse(path, 'has too long a name');
  if (names.some((name) => name.includes('\0'))) throw refuse(path, 'has a NUL in its name');
  return names;
}

/**
 * Files from an untrusted archive. They are put together in memory, where links resolve as in a container with the
 * tree as its root, so nothing that an archive says is ever handed to the real file system to interpret.
 */
export class FileTree {
  readonly #root: Folder = new Map();
  #entries = 0;
  #bytes = 0;

  addFile(path: string, content: Uint8Array): void {
    this.#set(path, content);
  }

  addFolder(path: string): void {
    const names = namesIn(path);
    if (names.length > 0 && !(this.#at(this.#realPath(names)) instanceof Map)) this.#set(path, new Map());
  }

  addSymlink(path: string, target: string): void {
    usable(target.split('/'), path);
    this.#set(path, { target: withSlashes(target) });
  }

  addHardLink(path: string, target: string): void {
    const original = this.#at(this.#realPath(namesIn(target)));
    if (!(original instanceof Uint8Array)) throw refuse(path, 'is a hard link to a file that the archive lacks');
    this.#set(path, original);
  }

  remove(path: string): void {
    const names = namesIn(path);
    const parent = this.#at(this.#realPath(names.slice(0, -1)));
    if (parent instanceof Map) parent.delete(names.at(-1) ?? '');
  }

  empty(path: string): void {
    const folder = this.#at(this.#realPath(namesIn(path)));
    if (folder instanceof Map) folder.clear();
  }

  /** The content of the only top-level entry, if that is a folder with `file` in it. */
  onlyFolderWith(file: string): FileTree | undefined {
    const [folder, ...others] = this.#root.values();
    if (!(folder instanceof Map) || !folder.has(file) || others.length > 0) return undefined;
    const tree = new FileTree();
    for (const [name, entry] of folder) tree.#root.set(name, entry);
    return tree;
  }

  /** `destination` must not exist yet. */
  writeTo(destination: string): void {
    mkdirSync(destination, { recursive: true });
    const links: { path: string[]; target: string }[] = [];
    const write = (folder: Folder, parent: readonly string[]): void => {
      for (const [name, entry] of folder) {
        const path = [...parent, name];
        const place = join(destination, ...path);
        if (isLink(entry)) {
          links.push({ path, target: posix.relative(`/${parent.join('/')}`, `/${this.#realPath(path).join('/')}`) });
        } else if (entry instanceof Map) {
          mkdirSync(place, { recursive: true });
          write(entry, path);
        } else {
          writeFileSync(place, entry);
        }
      }
    };
    write(this.#root, []);
    // Links come last: where names ignore case, a file could otherwise be written through one.
    for (const { path, target } of links) linkUnlessTaken(target || '.', join(destination, ...path));
  }

  #at(names: readonly string[]): Entry | undefined {
    return names.reduce<Entry | undefined>((at, name) => (at instanceof Map ? at.get(name) : undefined), this.#root);
  }

  /** Follows links. The root is its own parent, and a loop ends where the hops run out. */
  #realPath(names: readonly string[]): string[] {
    const pending = names.toReversed();
    let real: { name: string; entry: Entry | undefined }[] = [];
    let hops = 0;
    for (let name = pending.pop(); name !== undefined; name = pending.pop()) {
      const parent = real.length === 0 ? this.#root : real.at(-1)?.entry;
      const entry = parent instanceof Map ? parent.get(name) : undefined;
      if (isLink(entry) && (hops += 1) <= MAX_LINK_HOPS) {
        if (entry.target.startsWith('/')) real = [];
        pending.push(...entry.target.split('/').toReversed());
      } else if (name === '..') real.pop();
      else if (name !== '' && name !== '.') real.push({ name, entry });
    }
    return real.map(({ name }) => name);
  }

  #set(path: string, entry: Entry): void {
    const names = namesIn(path);
    const name = names.pop();
    if (name === undefined) throw refuse(path, 'has no name');
    let folder = this.#root;
    for (const step of usable([...this.#realPath(names), name], path).slice(0, -1)) {
      const next = folder.get(step) ?? this.#counted(new Map<string, Entry>());
      if (!(next instanceof Map)) throw refuse(path, 'lies below something that is not a folder');
      folder.set(step, next);
      folder = next;
    }
    folder.set(name, this.#counted(entry));
  }

  /** Hard links and implied folders count too: they cost an archive nothing, and the disk as much as any entry. */
  #counted(entry: Entry): Entry {
    this.#entries += 1;
    this.#bytes += entry instanceof Uint8Array ? entry.length : 0;
    if (this.#entries > MAX_SOURCE_ENTRIES || this.#bytes > MAX_SOURCE_BYTES) throw tooLarge();
    return entry;
  }
}

function linkUnlessTaken(target: string, place: string): void {
  try {
    symlinkSync(target, place);
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
  }
}
