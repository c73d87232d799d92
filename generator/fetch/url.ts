import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { codeOf, InputError } from '../../core/problems.ts';
import { addTar, decompress, isTar } from '../../io/archive.ts';
import { digestOf, hexOf } from '../../io/digest.ts';
import { download } from './download.ts';
import { RESOLVE_AGAIN, type Job, type Resolved } from './fetcher.ts';
import { FileTree } from '../../io/file-tree.ts';
import { withoutCredentials } from '../../io/redact.ts';

/** The name that a download gets when it is not an archive. */
export const SINGLE_FILE = 'download.yaml';

export async function fetchUrl({ source, pin, cache, context }: Job): Promise<Resolved> {
  const { url = '', sha256: configured } = source;
  const load = (): Promise<Buffer> => download(new URL(url), context);
  const sha256 =
    (configured && hexOf(configured).toLowerCase()) ??
    pin.sha256 ??
    (await cache.resolve(`url ${withoutCredentials(url)}`, async () => hexOf(cache.store(await load()))));
  const ifChanged = configured ? 'If the change is expected, correct sha256 in the config.' : RESOLVE_AGAIN;
  const content = async (): Promise<FileTree> =>
    unpackFile(await cache.blob(`sha256:${sha256}`, { what: 'the file', load, ifChanged }));
  return { pin: { sha256 }, key: `file ${sha256}`, content };
}

/** An archive on this machine. Like a folder, it needs no pin. */
export async function fetchLocalArchive({ source, context }: Job): Promise<Resolved> {
  const file = source.chart ?? source.path ?? '';
  let bytes: Buffer;
  try {
    bytes = readFileSync(resolve(context.root, file));
  } catch (error) {
    const remedy = 'Paths are relative to the config file.';
    throw new InputError({ file, message: `cannot be read (${codeOf(error)})`, remedy });
  }
  return { pin: {}, key: `file ${hexOf(digestOf(bytes))}`, content: () => unpackFile(bytes) };
}

export async function unpackFile(bytes: Buffer): Promise<FileTree> {
  const tree = new FileTree();
  const content = decompress(bytes);
  if (isTar(content)) await addTar(tree, content);
  else tree.addFile(SINGLE_FILE, content);
  return tree;
}
