import { posix } from 'node:path';
import { promisify } from 'node:util';
import { gzip, type AsyncGzipOptions } from 'fflate';
import { packTar, type TarEntry } from 'modern-tar';
import { compareText, stringifyJson } from '../../core/json/json.ts';
import { unique } from '../../core/lists.ts';
import { INDEX_FILE, type Payload } from '../../core/payload/payload.ts';
import { LICENSES_FILE } from '../../core/version.ts';
import { digestOf } from '../../io/digest.ts';
import { contentOf, type Content } from '../../oci/content.ts';

export const GZIP_LAYER = 'application/vnd.oci.image.layer.v1.tar+gzip';

/** As .mjs, the program is read as a module without a package.json beside it. */
export const PROGRAM_PATH = '/app/bindata.mjs';

/** `diffId` is the digest before compression. */
export type Layer = Content & { readonly diffId: string; readonly comment: string };

/** In a thread of its own. Node's zlib gives other bytes in another version, and on another processor. */
const compress = promisify<Uint8Array, AsyncGzipOptions, Uint8Array>(gzip);

function foldersAbove(path: string): string[] {
  const parent = posix.dirname(path);
  return parent === '.' ? [] : [...foldersAbove(parent), `${parent}/`];
}

/** Nothing of this machine gets in: no time, owner, umask or order of files. Anyone may read, and nobody write. */
async function layerOf(comment: string, files: ReadonlyMap<string, Uint8Array>): Promise<Layer> {
  const names = unique([...files.keys()].flatMap((file) => [...foldersAbove(file), file])).toSorted(compareText);
  const entries = names.map((name): TarEntry => {
    const body = files.get(name);
    const header = { name, size: body?.length ?? 0, mtime: new Date(0), uid: 0, gid: 0 };
    return { header: { ...header, type: body ? 'file' : 'directory', mode: body ? 0o644 : 0o755 }, body };
  });
  const tar = await packTar(entries);
  const compressed = Buffer.from(await compress(tar, { level: 1, mtime: 0 }));
  return { ...contentOf(compressed, GZIP_LAYER), diffId: digestOf(tar), comment };
}

export type Program = { readonly code: Uint8Array; readonly licenses: string | undefined };

/** Git may have checked the licenses out with CRLF. */
export function programLayer({ code, licenses }: Program): Promise<Layer> {
  const files = new Map([[PROGRAM_PATH.slice(1), code]]);
  if (licenses) files.set(`app/${LICENSES_FILE}`, Buffer.from(licenses.replaceAll('\r', '')));
  return layerOf('the program', files);
}

/** The index is written afresh, since git may have checked it out with CRLF. */
export function payloadLayer({ index, files }: Payload): Promise<Layer> {
  const all = [...files, [INDEX_FILE, Buffer.from(`${stringifyJson(index, 2)}\n`)] as const];
  return layerOf('the payload', new Map(all.map(([file, bytes]) => [`bindata/${file}`, bytes])));
}
