/** Reads a whole catalog, from disk or from an image, without holding more than one of its documents. */
import { createReadStream } from 'node:fs';
import { posix, resolve } from 'node:path';
import { isCatalogImage } from '../../config/source.ts';
import { parseJson, stringifyJson } from '../../core/json/json.ts';
import { fields, textMap } from '../../core/json/view.ts';
import { memoized } from '../../core/memoized.ts';
import { InputError, type Place } from '../../core/problems.ts';
import { BUILD_ID } from '../../core/version.ts';
import { tarEntries } from '../../io/archive-stream.ts';
import { damaged, hiddenBy } from '../../io/archive.ts';
import { SourceCache } from '../../io/cache.ts';
import type { FetchContext } from '../../io/context.ts';
import { findManifests, isManifestName, statOf } from '../../io/files.ts';
import { referenceOf, RegistryClient } from '../../oci/client.ts';
import { jsonIn } from '../../oci/manifest.ts';
import { catalogOf, type Catalog } from '../catalog/catalog.ts';
import { readEntries } from '../catalog/documents.ts';
import type { CatalogEntry } from '../catalog/entries.ts';

const FOLDER_LABEL = 'operators.operatorframework.io.index.configs.v1';

/** `digest` is that of an image. */
export type OpenCatalog = { readonly catalog: Catalog; readonly digest?: string };

/** By path, what a layer has in the catalog's folder, and the paths that it hides in the layers below. */
type LayerContent = { readonly files: Map<string, CatalogEntry[]>; readonly hidden: string[] };

const configView = fields({ config: fields({ Labels: textMap }) });

async function* textOf(chunks: AsyncIterable<Uint8Array>): AsyncIterable<string> {
  const decoder = new TextDecoder();
  for await (const chunk of chunks) yield decoder.decode(chunk, { stream: true });
}

async function readLayer(chunks: AsyncIterable<Buffer>, folder: string, label: string): Promise<LayerContent> {
  const content: LayerContent = { files: new Map(), hidden: [] };
  for await (const { header, body } of tarEntries(chunks)) {
    const path = posix.join('/', header.name);
    const hidden = hiddenBy(path);
    if (hidden !== undefined) content.hidden.push(hidden);
    const isRead = hidden === undefined && header.type === 'file' && path.startsWith(folder) && isManifestName(path);
    if (isRead) content.files.set(path, await readEntries(textOf(body), label + path));
    else await body.cancel();
  }
  return content;
}

async function readImage(client: RegistryClient, digest: string, label: string): Promise<CatalogEntry[]> {
  const { config, layers } = await client.imageOf(digest);
  const labels = configView(config && jsonIn(await client.blob(config))).config.Labels;
  const folder = posix.join('/', labels.get(FOLDER_LABEL) ?? 'configs', '/');
  let files: [string, CatalogEntry[]][] = [];
  for (const layer of layers) {
    const { files: added, hidden } = await client.readBlob(layer, (chunks) =>
      readLayer(chunks, folder, label).catch((error: unknown) => {
        throw error instanceof InputError ? error : damaged(error);
      }),
    );
    const isHidden = (path: string): boolean => hidden.some((gone) => `${path}/`.startsWith(posix.join(gone, '/')));
    files = [...files.filter(([path]) => !added.has(path) && !isHidden(path)), ...added];
  }
  return files.flatMap(([, entries]) => entries);
}

/** The cache keeps only the entries, since the image may be a thousand times their size. */
async function fromImage(image: string, context: FetchContext): Promise<{ entries: CatalogEntry[]; digest: string }> {
  const reference = referenceOf(image);
  const [client, cache] = [new RegistryClient(reference, context), new SourceCache(context)];
  const digest = reference.digest ?? (await client.digestOf(reference.tag ?? 'latest'));
  const name = `catalog ${BUILD_ID} ${digest}`;
  const stored = cache.recall(name);
  const known = stored === undefined ? undefined : cache.read(stored);
  if (known) return { digest, entries: parseJson(known.toString()) as CatalogEntry[] };
  const entries = await readImage(client, digest, image);
  cache.remember(name, cache.store(Buffer.from(stringifyJson(entries))));
  return { digest, entries };
}

async function fromDisk(label: string, { root }: FetchContext, place: Place): Promise<{ entries: CatalogEntry[] }> {
  const location = { path: resolve(root, label), label };
  if (!statOf(location.path)) {
    const remedy = 'Correct the path, which is relative to the config file, or name an image with its registry.';
    throw new InputError({ ...place, message: `there is no file or folder "${label}"`, remedy });
  }
  const entries: CatalogEntry[][] = [];
  for (const file of findManifests(location, [])) {
    entries.push(await readEntries(textOf(createReadStream(file.path)), file.label));
  }
  return { entries: entries.flat() };
}

async function open(address: string, context: FetchContext, place: Place): Promise<OpenCatalog> {
  const isImage = isCatalogImage(address) && !statOf(resolve(context.root, address));
  const { entries, ...pin } = await (isImage ? fromImage(address, context) : fromDisk(address, context, place));
  if (entries.length > 0) return { ...pin, catalog: catalogOf(entries) };
  const remedy = 'Name a file-based catalog. "opm render" turns one with an SQLite database into files.';
  throw new InputError({ ...place, message: `${address} has no packages`, remedy });
}

const openedIn = memoized((_context: FetchContext) => new Map<string, Promise<OpenCatalog>>());

/** The operators of one run share one reading, and so one state of the catalog. */
export function openCatalog(address: string, context: FetchContext, place: Place = {}): Promise<OpenCatalog> {
  const opening = openedIn(context).get(address) ?? open(address, context, place);
  openedIn(context).set(address, opening);
  return opening;
}
