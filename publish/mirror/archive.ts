/** One tar file: an OCI image layout, the payload's folder, and a list that says which image is which. */
import { createReadStream, renameSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { stringifyJson, type Json } from '../../core/json/json.ts';
import { fields, listOf, text, textMap, withDefault } from '../../core/json/view.ts';
import { isDigest } from '../../core/kube/image.ts';
import { refuseNewerFormat } from '../../core/payload/formats.ts';
import type { Payload } from '../../core/payload/payload.ts';
import { InputError } from '../../core/problems.ts';
import { readVerified, verified } from '../../io/digest.ts';
import { NotFound } from '../../io/failure.ts';
import { readInput, statOf } from '../../io/files.ts';
import { CHUNK, TarFile, writeTar, type TarSource } from '../../io/tar-file.ts';
import { manifestFrom, type ContentSource, type Pour } from '../../oci/content.ts';
import { blobPath, REF_NAME, SUBJECT, type Layout } from '../../oci/layout.ts';
import { jsonIn } from '../../oci/manifest.ts';
import { REGENERATE } from '../controller.ts';

const ARCHIVE_FORMAT = 1;
const LIST_FILE = 'images.json';
const COPY_AGAIN = 'The archive is damaged. Copy it again.';

/** `digests` are by image, as the payload names it. */
export type Shipment = {
  readonly name: string;
  readonly controller: string | undefined;
  readonly digests: ReadonlyMap<string, string>;
};

const listView = fields({ name: text, controller: text, images: textMap });
const indexView = fields({ manifests: listOf(fields({ digest: withDefault(text, ''), annotations: textMap })) });

function inMemory(name: string, content: Uint8Array | string): TarSource {
  return { name, size: Buffer.byteLength(content), open: () => Readable.from([Buffer.from(content)]) };
}

/** All that `generate` wrote, by its path in the payload's folder. */
export function filesOf({ index, files }: Payload, folder: string): Map<string, Uint8Array> {
  const read = (name: string): Buffer => readInput(join(folder, name), join(folder, name), REGENERATE);
  return new Map([...files, ...index.files.map((name) => [name, read(name)] as const)]);
}

/** The file is gone once it has been read, so that the disk need not hold every blob twice. */
async function* moved(path: string): AsyncIterable<Buffer> {
  yield* createReadStream(path, CHUNK);
  rmSync(path);
}

/** The archive appears whole, by a rename. It uses up the layout. */
export async function writeArchive(
  file: string,
  layout: Layout,
  { name, controller, digests }: Shipment,
  payload: ReadonlyMap<string, Uint8Array>,
): Promise<void> {
  const list = { formatVersion: ARCHIVE_FORMAT, name, controller, images: Object.fromEntries(digests) };
  const blobs = [...layout.blobs].toSorted().map((digest): TarSource => {
    const path = join(layout.folder, blobPath(digest));
    return { name: blobPath(digest), size: statSync(path).size, open: () => moved(path) };
  });
  const draft = join(layout.folder, 'archive.tar');
  await writeTar(draft, [
    ...[...layout.files()].map(([own, content]) => inMemory(own, content)),
    inMemory(LIST_FILE, `${stringifyJson(list, 2)}\n`),
    ...[...payload].map(([own, bytes]) => inMemory(`bindata/${own}`, bytes)),
    ...blobs,
  ]);
  renameSync(draft, file);
  rmSync(layout.folder, { recursive: true });
}

export type Archive = Shipment & { readonly repository: (name: string) => ContentSource };

function repositoryIn(tar: TarFile, entries: ReturnType<typeof indexView>['manifests'], name: string): ContentSource {
  const named = (reference: string): string | undefined =>
    entries.find(({ annotations }) => annotations.get(REF_NAME) === reference)?.digest;
  return {
    async manifest(reference) {
      const digest = isDigest(reference) ? reference : named(`${name}:${reference}`);
      const chunks = digest === undefined ? undefined : tar.open(blobPath(digest));
      return chunks && manifestFrom(verified(await buffer(chunks), digest ?? '', COPY_AGAIN), digest ?? '');
    },
    referrers: (subject) => {
      const own = entries.filter(({ digest, annotations }) => annotations.get(REF_NAME) === `${name}@${digest}`);
      return Promise.resolve(
        own.flatMap(({ digest, annotations }) => (annotations.get(SUBJECT) === subject ? digest : [])),
      );
    },
    blob(blob) {
      const pour: Pour = async (take) => {
        const chunks = tar.open(blobPath(blob.digest));
        if (!chunks) throw new NotFound(`the blob ${blob.digest} is missing`, COPY_AGAIN);
        await readVerified(chunks, blob.digest, COPY_AGAIN, take);
      };
      return { ...blob, pour };
    },
  };
}

export async function openArchive(file: string): Promise<Archive> {
  const remedy = 'Name a file that "bindata mirror --to-archive" wrote.';
  if (!statOf(file)?.isFile()) throw new InputError({ file, message: 'no such file', remedy });
  const tar = new TarFile(file);
  const read = async (name: string): Promise<Json> => {
    const chunks = tar.open(name);
    const value = chunks && jsonIn(await buffer(chunks));
    if (value === undefined) throw new InputError({ file, message: `has no readable ${name}`, remedy });
    return value;
  };
  const list = await read(LIST_FILE);
  refuseNewerFormat(list, ARCHIVE_FORMAT, file);
  const [{ name = '', controller, images }, { manifests }] = [listView(list), indexView(await read('index.json'))];
  return { name, controller, digests: images, repository: (own) => repositoryIn(tar, manifests, own) };
}
