import { isUtf8 } from 'node:buffer';
import { mapLimited } from '../core/lists.ts';
import { addLayer, decompress, isTar } from '../io/archive.ts';
import { FetchFailure } from '../io/failure.ts';
import { FileTree } from '../io/file-tree.ts';
import { MAX_SOURCE_BYTES, tooLarge } from '../io/limits.ts';
import type { RegistryClient } from './client.ts';
import type { Descriptor } from './manifest.ts';

const PARALLEL_LAYERS = 3;
/** Signatures and placeholders, which hold no files. */
const NOT_CONTENT = /helm\.chart\.provenance|in-toto|cosign|vnd\.oci\.empty/;
const KNOWN_ARCHIVE = /tar([.+](gzip|zstd))?$/;

/** The files of an image or artifact. */
export async function unpackImage(client: RegistryClient, digest: string): Promise<FileTree> {
  const layers = (await client.imageOf(digest)).layers.filter(({ mediaType }) => !NOT_CONTENT.test(mediaType));
  if (layers.reduce((sum, { size }) => sum + size, 0) > MAX_SOURCE_BYTES) throw tooLarge();
  const blobs = await mapLimited(layers, PARALLEL_LAYERS, async (layer) => ({ layer, blob: await client.blob(layer) }));

  const tree = new FileTree();
  let room = MAX_SOURCE_BYTES;
  for (const [position, { layer, blob }] of blobs.entries()) {
    const content = decompress(blob, room);
    room -= content.length;
    if (isOfUnknownType(layer, content)) throw unknownType(layer);
    if (isArchive(layer, content)) await addLayer(tree, content);
    else tree.addFile(layer.title?.replace(/\.(gz|zst)$/, '') ?? `layer-${position + 1}.yaml`, content);
  }
  return tree;
}

/** ORAS gives a single file the media type of a tar layer, and tells them apart by a title. */
function isArchive({ title, mediaType }: Descriptor, content: Buffer): boolean {
  return isTar(content) || (title === undefined && mediaType.includes('tar'));
}

/** The bytes decide first, since a readable layer often has a wrong type. */
function isOfUnknownType({ title, mediaType }: Descriptor, content: Buffer): boolean {
  if (isTar(content) || title !== undefined || KNOWN_ARCHIVE.test(mediaType)) return false;
  return mediaType.includes('tar') || !isUtf8(content);
}

function unknownType({ mediaType }: Descriptor): FetchFailure {
  const remedy = 'Use an image whose layers are tar archives, plain or compressed with gzip or zstd.';
  return new FetchFailure(`it has a layer of the unknown type ${mediaType}`, remedy);
}
